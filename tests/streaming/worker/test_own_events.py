"""A team's own events and files, through a real worker."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.support.commands import eventually, run
from tests.support.files import WRITERS
from tests.support.messages import FLOATS, avro, blocks, floats, long, record
from tests.support.registry import StandIn
from tests.support.streams import EPOCH_MS, activate, draw, messages, small_gauge

OUTPUT = record("Output", vector=["null", {"type": "array", "items": "double"}], top="int")
SCHEMA = record(at="long", output=OUTPUT, region="string")
OPTIONS = [
    *("--embedding-field", "output.vector", "--label-field", "output.top"),
    *("--time-field", "at", "--event-model", "theirs"),
]


def predictions(embeddings, labels):
    return [
        {"at": EPOCH_MS + row, "output": {"vector": vector, "top": label}, "region": "eu"}
        for row, (vector, label) in enumerate(zip(embeddings.tolist(), labels.tolist(), strict=True))
    ]


def framed(entry, datum):
    return b"\0" + entry["id"].to_bytes(4) + datum


def test_a_worker_waits_through_a_registry_outage_and_scores_any_format_alike(rig):
    for model in ("ours", "theirs"):
        activate(rig.store, model, small_gauge())
    window = draw(100, 0)
    with StandIn() as registry:
        entry = registry.add("predictions-value", SCHEMA)
        registry.outage = 503
        rig.send(framed(entry, avro(SCHEMA, event)) for event in predictions(*window))
        rig.send(json.dumps(event).encode() for event in predictions(*window))
        rig.send(messages("ours", *window))
        worker = rig.start_worker("--registry", registry.url, *OPTIONS)

        eventually(lambda: registry.requests >= 3)
        assert "HTTP 503" in worker.logged("waiting")[0]["error"]
        assert (rig.records(), rig.dead_letters()) == ([], [])
        registry.outage = None
        rig.catch_up()

    records = sorted(rig.records(), key=lambda found: found.first_offset)
    assert [(r.model, r.first_offset, r.count) for r in records] == [
        ("theirs", 0, 100),
        ("theirs", 100, 100),
        ("ours", 200, 100),
    ]
    assert [found.fdd for found in records] == pytest.approx([records[-1].fdd] * 3, rel=1e-5)
    assert rig.dead_letters() == []


def test_each_broken_record_is_one_dead_letter_between_scored_neighbours(rig):
    activate(rig.store, "theirs", small_gauge())
    schema = record(embedding=["null", {**FLOATS, "items": ["null", "float"]}])
    with StandIn() as registry:
        entry = registry.add("predictions-value", schema)
        good = [framed(entry, avro(schema, {"embedding": row})) for row in draw(100, 0)[0].tolist()]
        broken = [
            *(framed(entry, avro(schema, {"embedding": value})) for value in (None, [], [0.5] * 11 + [None])),
            good[0][:-7],
            good[0] + b"\0",
            framed({"id": 99}, good[0][5:]),
            framed(entry, long(1) + long(2**60) + blocks(floats([0.5]), 1)),
        ]
        rig.send([*(value for pair in zip(good, broken, strict=False) for value in pair), *good[7:]])
        rig.start_worker("--registry", registry.url, "--event-model", "theirs")
        rig.catch_up()

    assert sorted((letter.offset, letter.value) for letter in rig.dead_letters()) == [
        (2 * index + 1, value) for index, value in enumerate(broken)
    ]
    assert [(found.count, found.status) for found in rig.records()] == [(100, "scored")]


def test_a_label_is_the_same_in_files_baselines_and_events(rig, tmp_path):
    # Two spellings of é, which must not be merged.
    words = ["猫", "قطة", "Ελλάδα", "🐈", "\u00e9", "e\u0301"]

    def rows(count, seed, ones):
        embeddings, codes = draw(count, seed, labels=7)
        return embeddings, [
            words[code - 1] if code else ones[row % len(ones)] for row, code in enumerate(codes)
        ]

    WRITERS["wide.csv"](tmp_path / "training.csv", *rows(3000, 1, ["1.0", "1"]))
    WRITERS["floats.avro"](tmp_path / "history.avro", *rows(3000, 2, [1.0, 1]))
    run("fit", tmp_path / "training.csv", "--model", "m", env=rig.environment)
    run("calibrate", tmp_path / "history.avro", "--model", "m", "--resamples", 500, env=rig.environment)

    embeddings, labels = rows(1000, 3, [1, "1", 1.0])
    ones = np.array([label not in words for label in labels])
    pd.DataFrame({"embedding": list(embeddings[ones]), "label": 1.0}).to_parquet(tmp_path / "ones.parquet")
    WRITERS["records.jsonl"](tmp_path / "words.jsonl", embeddings[~ones], [x for x in labels if x in words])
    for name in ("ones.parquet", "words.jsonl"):
        run("produce", tmp_path / name, "--model", "m", env=rig.environment)
    events = zip(embeddings.tolist(), labels, strict=True)
    rig.send(json.dumps({"model": "m", "embedding": row, "label": label}).encode() for row, label in events)
    rig.start_worker()
    rig.catch_up()

    expected = {"1": (ones.sum(), "scored")} | {word: (labels.count(word), "scored") for word in words}
    found = [{entry.label: (entry.count, entry.status) for entry in r.labels} for r in rig.records()]
    assert found == [expected, expected]
