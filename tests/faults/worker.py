"""The real worker, with traps set around its Kafka producer. The product itself has no test hooks.

SIGUSR1 makes it kill itself inside its next transaction, and SIGUSR2 makes it stop just before one.
SIGQUIT writes its threads' stacks to its log.
"""

import faulthandler
import os
import random
import signal
import time

import confluent_kafka

from driftgauge.cli import main
from driftgauge.streaming.worker import status, task, transaction

armed = set()
sabotage = os.environ.get("FAULTS_SABOTAGE")


class Trapped(confluent_kafka.Producer):
    def __init__(self, config):
        super().__init__(config)
        self.bootstrap = config["bootstrap.servers"]

    def produce(self, topic, *arguments):
        if not (sabotage == "checkpoint" and topic.endswith("-checkpoints")):
            super().produce(topic, *arguments)

    def send_offsets_to_transaction(self, offsets, membership, timeout):
        if random.random() < 0.5:
            self.die_if_armed()
        if sabotage == "fencing":
            config = {"bootstrap.servers": self.bootstrap, "group.id": os.environ["DRIFTGAUGE_GROUP"]}
            membership = confluent_kafka.Consumer(config).consumer_group_metadata()
        super().send_offsets_to_transaction(offsets, membership, timeout)
        self.die_if_armed()

    def die_if_armed(self):
        if signal.SIGUSR1 in armed:
            self.flush()
            os.kill(os.getpid(), signal.SIGKILL)


def commit(self, tasks, membership, commit=transaction.Transactions.commit):
    if signal.SIGUSR2 in armed and any(task.work.records for task in tasks.values()):
        armed.remove(signal.SIGUSR2)
        os.kill(os.getpid(), signal.SIGSTOP)
    return commit(self, tasks, membership)


if __name__ == "__main__":
    for number in (signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, lambda number, _: armed.add(number))
    faulthandler.register(signal.SIGQUIT)
    transaction.Producer, transaction.Transactions.commit = Trapped, commit
    if seconds := os.environ.get("FAULTS_STUCK_SECONDS"):
        status.STUCK_SECONDS = float(seconds)
        task.Task.take = lambda _, delivery, *__: time.sleep(3600 * len(delivery.messages))
    main()
