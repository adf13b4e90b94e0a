import java.io.ByteArrayOutputStream;
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.message.BinaryMessageDecoder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Prints the events on a topic as JSON, and publishes each again on another topic, twice: as Avro's
 * single-object encoder writes it, and in blocks with negative counts and byte sizes.
 *
 * <p>Arguments: BOOTSTRAP SCHEMA_FILE FROM_TOPIC TO_TOPIC COUNT
 */
public class Interop {
  public static void main(String[] args) throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", args[0]);
    Schema schema = new Schema.Parser().parse(new File(args[1]));
    var encoder = new BinaryMessageEncoder<GenericRecord>(GenericData.get(), schema);

    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new ByteArraySerializer())) {
      for (GenericRecord event : read(settings, schema, args[2], Integer.parseInt(args[4]))) {
        System.out.println(event);
        byte[] plain = encoder.encode(event).array();
        for (byte[] value : List.of(plain, inBlocks(plain, event))) {
          producer.send(new ProducerRecord<>(args[3], event.get("model").toString(), value)).get();
        }
      }
    }
  }

  static List<GenericRecord> read(Map<String, Object> settings, Schema schema, String topic, int count)
      throws Exception {
    var decoder = new BinaryMessageDecoder<GenericRecord>(GenericData.get(), schema);
    var events = new ArrayList<GenericRecord>();
    try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      var partitions =
          consumer.partitionsFor(topic).stream().map(p -> new TopicPartition(topic, p.partition())).toList();
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      while (events.size() < count) {
        for (var message : consumer.poll(Duration.ofSeconds(1))) {
          events.add(decoder.decode(message.value()));
        }
      }
    }
    return events;
  }

  static byte[] inBlocks(byte[] singleObject, GenericRecord event) throws Exception {
    var out = new ByteArrayOutputStream();
    out.write(singleObject, 0, 10);
    var encoder = new EncoderFactory().configureBlockSize(400).blockingBinaryEncoder(out, null);
    new GenericDatumWriter<GenericRecord>(event.getSchema()).write(event, encoder);
    encoder.flush();
    return out.toByteArray();
  }
}
