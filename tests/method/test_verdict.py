import numpy as np
import pytest

from driftgauge import calibrate, fit, score
from driftgauge.formats.files import events_from_arrays
from driftgauge.formats.packing import pack, unpack
from driftgauge.method.gauge import Gauge
from driftgauge.method.summary import Summary
from driftgauge.method.verdict import Span
from tests.support.traffic import Traffic, rate


@pytest.mark.parametrize(
    "shares", [[0.5, 0.5], [0.9, 0.09, 0.01], [0.04] * 25], ids=["even", "skewed", "many"]
)
def test_alpha_bounds_false_alarms_however_the_labels_fall(shares):
    traffic = Traffic(labels=len(shares), shares=shares)
    records = score(traffic.gauge(100, history=20_000, alpha=0.05), *traffic(60_000))
    assert 0.015 < rate(records) < 0.075
    assert all(record.drift == (record.p_value <= 0.05) for record in records)
    assert all((record.drift or record.alert) == (record.cause is not None) for record in records)
    assert not any(label.drift for record in records if not record.drift for label in record.labels)


def test_a_new_class_is_missed_half_as_often_as_by_fdd():
    traffic = Traffic()
    records = score(traffic.gauge(), *traffic.new_class(20_000, 0.12))
    assert 1 - rate(records) < 0.5 * np.mean([record.fdd <= record.threshold for record in records])


def test_a_shift_outside_the_subspace_is_caught_and_named():
    traffic = Traffic(dimension=64)
    gauge = traffic.gauge()
    basis = gauge.baseline.batch.components
    shift = traffic.random.normal(size=64)
    shift -= shift @ basis.T @ basis
    embeddings, labels = traffic(10_000)
    records = score(gauge, embeddings + 1.5 * shift / np.linalg.norm(shift), labels)
    assert rate(records) == 1
    assert np.mean([record.cause == "outside_subspace" for record in records]) >= 0.95
    assert np.mean([record.fdd > record.threshold for record in records]) < 0.06


def test_a_pure_change_of_label_shares_is_named_or_ignored():
    traffic = Traffic()
    stream = traffic(20_000, [0.7, 0.2, 0.1])
    records = score(traffic.gauge(), *stream)
    assert rate(records) == 1
    assert np.mean([record.cause == "label_shares" for record in records]) >= 0.98
    assert np.mean([any(label.drift for label in record.labels) for record in records]) <= 0.03

    ignoring = traffic.gauge(ignore_label_shares=True)
    records = score(ignoring, *stream)
    assert rate(records) <= 0.03 and not any(record.alert for record in records)
    assert rate(score(ignoring, stream[0] + 0.3 * traffic.spread, stream[1])) == 1


@pytest.mark.parametrize("wild_one_in", [500, 20])
def test_a_few_wild_events_lift_fdd_but_only_many_are_drift(wild_one_in):
    traffic = Traffic()
    gauge = traffic.gauge(500)
    embeddings, labels = traffic(20_000)
    embeddings[::wild_one_in] *= 30
    records = score(gauge, embeddings, labels)
    assert all(record.fdd > record.threshold for record in records)
    if wild_one_in == 500:
        assert rate(records) <= 0.05 and not any(record.alert for record in records)
    else:
        assert rate(records) == 1 and records[-1].alert


@pytest.mark.parametrize("seed", range(6))
def test_one_embedding_that_is_much_of_the_traffic_raises_no_alarms(seed):
    traffic = Traffic(seed=seed)
    favourite, label = traffic(1)

    def events(count):
        embeddings, labels = traffic(count)
        repeats = traffic.random.random(count) < 0.4
        embeddings[repeats], labels[repeats] = favourite, label
        return embeddings, labels

    gauge = calibrate(fit(*events(3000)), *events(4000), window=250, resamples=1000)
    assert not gauge.calibration.doubt
    assert rate(score(gauge, *events(15_000))) <= 0.05


def test_a_change_of_correlation_alone_is_caught_by_fdd():
    traffic = Traffic(dimension=8, labels=1)
    traffic.spread[:] = 1
    gauge = traffic.gauge(500)
    embeddings, labels = traffic(10_000)
    centred = embeddings - traffic.centres[0]
    embeddings[:, 1] = traffic.centres[0, 1] + 0.6 * centred[:, 0] + 0.8 * centred[:, 1]
    records = score(gauge, embeddings, labels)
    assert rate(records) == 1 and records[-1].alert
    assert np.mean([record.cause == "distribution" for record in records]) > 0.7


@pytest.mark.parametrize("labels", [3, 10])
def test_a_shifted_label_ranks_first_and_alone(labels):
    traffic = Traffic(labels=labels)
    gauge = traffic.gauge(400)
    embeddings, names = traffic(40_000)
    embeddings[names == 1] += 0.5 * traffic.spread
    flagged = [record for record in score(gauge, embeddings, names) if record.drift]
    assert len(flagged) > 80
    assert np.mean([record.labels[0].label == "1" for record in flagged]) >= 0.95
    assert np.mean([record.labels[0].drift for record in flagged]) >= 0.8
    assert np.mean([any(label.drift for label in record.labels[1:]) for record in flagged]) <= 0.03
    assert np.mean([record.cause == "within_labels" for record in flagged]) >= 0.9  # Part of it lies outside.


def test_one_wild_event_is_no_label_drift():
    traffic = Traffic()
    embeddings, labels = traffic(10_000)
    embeddings[::200] *= 100
    assert not any(
        label.drift for record in score(traffic.gauge(), embeddings, labels) for label in record.labels
    )


def test_effect_is_the_same_at_any_scale_and_grows_with_the_drift():
    def effects(scale):
        traffic = Traffic()
        traffic.spread, traffic.centres = traffic.spread * scale, traffic.centres * scale
        gauge = traffic.gauge(2000)
        return [score(gauge, *traffic.new_class(2000, share))[0].effect for share in (0, 0.1, 0.2, 0.4)]

    small = effects(1)
    assert small == pytest.approx(effects(1000), abs=1e-3)
    assert small == sorted(small) and small[0] < 0.05 < small[1]


def test_a_summary_adds_up_in_any_pieces_and_survives_packing():
    traffic = Traffic(labels=6, shares=[0.6, 0.3, 0.05, 0.03, 0.015, 0.005])
    gauge, span = traffic.gauge(1000), Span(0, 999, None, None)
    events = events_from_arrays(*traffic.new_class(1000, 0.05))
    whole = gauge.judge(gauge.summarise(gauge.project(events)), span)[0]
    gauge, summary = unpack(pack(gauge), Gauge), None
    for piece in np.split(np.arange(1000), [1, 3, 20, 21, 400]):
        summary = unpack(pack(gauge.summarise(gauge.project(events[piece]), summary)), Summary)
    pieces = gauge.judge(summary, span)[0]

    def numbers(verdict):
        return [[own.fdd, own.threshold, own.p_value] for own in (verdict, *verdict.labels) if own.fdd]

    np.testing.assert_allclose(numbers(pieces), numbers(whole), rtol=1e-5)
    assert len(pack(summary)) == pytest.approx(
        len(pack(gauge.summarise(gauge.project(events), summary))), rel=0.5
    )
