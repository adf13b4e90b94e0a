from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn

from driftgauge import DriftgaugeError
from driftgauge.extraction import Extractor, save
from driftgauge.formats.files import Columns, read_events


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def network():
    return nn.Sequential(nn.Linear(4, 6), nn.ReLU(inplace=True), nn.Linear(6, 3)).eval()


@pytest.fixture
def bert():
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    config = transformers.BertConfig(vocab_size=20, id2label={0: "猫", 1: "dog"}, **sizes)
    return transformers.BertForSequenceClassification(config).eval()


def test_one_pass_gives_embeddings_labels_and_output_and_leaves_no_hook(network):
    inputs = torch.randn(50, 4)
    batch = Extractor(network, "0", "flatten", classes="abc")(inputs)
    assert_array_equal(
        batch.embeddings, network[0](inputs).detach()
    )  # Not what the ReLU made of it in place.
    assert torch.equal(batch.output, network(inputs))
    assert batch.labels.tolist() == ["abc"[index] for index in batch.output.argmax(1)]
    assert not network[0]._forward_hooks


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("pooling", ["first", "last", "mean"])
def test_padding_is_left_out(bert, pooling, side):
    tokens = torch.tensor([[5, 6, 7]])
    states = bert.bert(tokens).last_hidden_state[0].detach()
    expected = {"first": states[0], "last": states[-1], "mean": states.mean(0)}[pooling]
    inputs = {
        "input_ids": tokens,
        "attention_mask": torch.ones_like(tokens),
        "position_ids": torch.arange(3)[None],
    }
    padded = {
        name: nn.functional.pad(value, (2, 0) if side == "left" else (0, 2)) for name, value in inputs.items()
    }
    batch = Extractor(bert, "bert", pooling)(**padded)
    assert_allclose(batch.embeddings[0], expected, atol=1e-5)
    assert batch.labels.tolist() == [["猫", "dog"][batch.output.logits.argmax()]]


def test_a_mask_over_samples_is_turned_into_one_over_frames():
    config = transformers.Wav2Vec2Config(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8, conv_dim=[8] * 7,
        feat_extract_norm="layer", do_stable_layer_norm=True,
    )  # fmt: skip
    extractor = Extractor(transformers.Wav2Vec2ForSequenceClassification(config).eval(), "wav2vec2", "mean")
    clip = torch.randn(1, 4000)
    samples, mask = (nn.functional.pad(value, (0, 3000)) for value in (clip, torch.ones_like(clip).long()))
    assert_allclose(extractor(samples, attention_mask=mask).embeddings, extractor(clip).embeddings, atol=1e-4)


def test_pixels_are_averaged_or_flattened():
    model = nn.Sequential(nn.Conv2d(3, 5, 3), nn.Flatten(), nn.Linear(20, 2)).eval()
    images = torch.randn(7, 3, 4, 4)
    maps = model[0](images).detach()
    assert_allclose(Extractor(model, "0", "mean")(images).embeddings, maps.mean((2, 3)), atol=1e-6)
    assert_array_equal(Extractor(model, "0", "flatten")(images).embeddings, maps.reshape(7, 20))
    with pytest.raises(DriftgaugeError, match="has no tokens"):
        Extractor(model, "0", "first")(images)


def test_a_bfloat16_model_gives_float32(network):
    inputs = torch.randn(5, 4).bfloat16()
    embeddings = Extractor(network.bfloat16(), "0", "flatten")(inputs).embeddings
    assert embeddings.dtype == np.float32
    assert embeddings.tolist() == network[0](inputs).tolist()


def test_threads_share_an_extractor(network):
    extractor, batches = Extractor(network, "0", "flatten"), torch.randn(500, 8, 4)
    with ThreadPoolExecutor(8) as threads:
        found = [batch.embeddings for batch in threads.map(extractor, batches)]
    assert_allclose(found, network[0](batches).detach(), atol=1e-6)


def test_a_saved_file_reads_back(network, tmp_path):
    extractor = Extractor(network, "0", "flatten", predict=lambda scores: ["猫", None, 1.0])
    batches = [extractor(torch.randn(3, 4)) for _ in range(2)]
    assert save(tmp_path / "a.npz", batches) == 6
    [events] = read_events(tmp_path / "a.npz", Columns())
    assert_array_equal(events.embeddings, np.concatenate([batch.embeddings for batch in batches]))
    assert events.labels.tolist() == ["猫", None, "1"] * 2


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda model: Extractor(model, "hidden", "mean"), "no layer 'hidden'"),
        (lambda model: Extractor(model, "0", "max"), "pooling is 'max'"),
        (lambda model: Extractor(model.train(), "0", "mean"), "model.eval"),
        (lambda model: Extractor(model, "0", "mean", classes="ab"), "each of 2 classes"),
        (lambda model: Extractor(model, "0", "mean", predict=lambda _: [1]), "1 labels for 5"),
    ],
)
def test_a_mistake_gets_its_cause(network, make, cause):
    with pytest.raises(DriftgaugeError, match=cause):
        make(network)(torch.randn(5, 4))
