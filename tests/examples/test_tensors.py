import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import driftgauge
from driftgauge.formats.files import events_from_arrays
from tests.support.messages import events_on
from tools.rig import Rig

every_type = pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64])


def sample(dtype, rows=600, seed=0):
    """A tensor as a model gives it, its exact values, and labels."""
    tensor = torch.randn(rows, 8, generator=torch.Generator().manual_seed(seed)).to(dtype).requires_grad_()
    return tensor, np.float32(tensor.tolist()), torch.arange(rows) % 2


@every_type
@pytest.mark.parametrize("container", [lambda tensor: tensor, list], ids=["tensor", "list of tensors"])
def test_tensors_keep_their_values(dtype, container):
    tensor, values, labels = sample(dtype)
    events = events_from_arrays(container(tensor), container(labels.to(dtype)))
    assert_array_equal(events.embeddings, values)
    assert events.labels.tolist() == ["0", "1"] * 300


def test_bfloat16_scores_as_its_values_do():
    def records(pick):
        training, history, later = (pick(*sample(torch.bfloat16, 2000, seed)) for seed in range(3))
        gauge = driftgauge.calibrate(driftgauge.fit(*training), *history, window=500, resamples=1000)
        return driftgauge.score(gauge, *later)

    of_tensors = records(lambda tensor, _, labels: (tensor, labels))
    assert len(of_tensors) == 4
    assert of_tensors == records(lambda _, values, labels: (values, labels.tolist()))


@every_type
def test_the_producer_takes_tensors(dtype, bootstrap, tmp_path):
    tensor, values, labels = sample(dtype, 4)
    with Rig(bootstrap, tmp_path) as rig:
        with driftgauge.Producer("m", bootstrap, rig.settings.topic) as producer:
            producer.send(tensor[0], labels[0])
            producer.send(tensor[1:2], labels[1:2])
            producer.send_batch(tensor[2:3], labels[2:3])
            producer.send_batch(list(tensor[3:]), list(labels[3:]))
        events = events_on(bootstrap, rig.settings.topic)
    assert [(label, vector) for _, label, _, _, vector in events] == list(
        zip("0101", values.tolist(), strict=True)
    )
