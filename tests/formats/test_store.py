"""The store and `driftgauge models`, in a folder and on a real S3-compatible server."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import fsspec
import numpy as np
import pytest

import driftgauge
from driftgauge import DriftgaugeError, Store
from driftgauge.errors import Unavailable
from driftgauge.formats import storage
from driftgauge.formats.sealed import seal
from driftgauge.formats.store import Unreadable
from driftgauge.limits import MAX_NAME_LENGTH
from tests.support.commands import eventually, run
from tests.support.s3 import BUCKET, SECRET, S3Server
from tests.support.streams import activate, draw, messages, small_gauge
from tools.rig import Rig


@dataclass
class Place:
    """A store, and its files as an operator or a failing disk gets at them."""

    url: str

    def __post_init__(self):
        self.store = Store(self.url)
        self.files, self.root = fsspec.url_to_fs(self.url, use_listings_cache=False)

    def contents(self):
        return {path: self.files.cat_file(path) for path in self.files.find(self.root)}

    def path(self, pattern):
        [found] = self.files.glob(f"{self.root}/{pattern}")
        return found

    def models(self, *arguments, code=0):
        return run("models", *arguments, "--store", self.url, code=code)


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def bucket(s3, unique):
    return Place(f"s3://{BUCKET}/{unique}/nested/store")


@pytest.fixture
def folder(tmp_path):
    return Place(str(tmp_path / "nested" / "store"))


@pytest.fixture(params=["folder", "bucket"])
def place(request):
    return request.getfixturevalue(request.param)


def distances(gauge):
    return [(record.fdd, record.threshold) for record in driftgauge.score(gauge, *draw(200, 5))]


def states(result):
    rows = map(json.loads, result.stdout.splitlines())
    return [(row["model"], row["revision"], row["active"]) for row in rows]


def test_a_stored_revision_scores_like_the_original_and_holds_no_pickle(place, monkeypatch):
    expected = distances(small_gauge())
    for name in ("load", "loads", "dump", "dumps", "Unpickler", "Pickler"):
        monkeypatch.delattr(pickle, name)
    activate(place.store, "m", small_gauge())
    loaded = Store(place.url).gauge("m")
    monkeypatch.undo()
    assert distances(loaded) == expected
    for path, data in place.contents().items():
        assert json.loads(data)["format"] == 1 if path.endswith(".json") else data[:12] == b"driftgauge\0\1"


def test_revisions_never_change_and_only_calibrated_ones_become_active(place):
    store = place.store
    assert store.save("m", small_gauge().baseline) == 1
    assert "not calibrated" in place.models("activate", "m", 1, code=1).stderr
    assert "has no revision 7" in place.models("activate", "m", 7, code=1).stderr
    assert store.save("m", small_gauge()) == 2
    assert store.active("m") is None
    before = place.contents()
    activate(store, "m", small_gauge(seed=1))
    place.models("activate", "m", 2)
    place.models("retire", "m")
    assert place.contents().items() >= before.items()
    assert states(place.models("show", "m", "--json")) == [("m", 1, False), ("m", 2, False), ("m", 3, False)]


def test_rollback_walks_back_through_activations_and_skips_damage(place):
    store = place.store
    for seed in (0, 1, 0, 1):
        store.save("m", small_gauge(seed=seed))
    for number in (2, 1, 4, 3):
        store.activate("m", number)
    assert "Revision 4 of m is active" in place.models("rollback", "m").output
    assert distances(store.gauge("m")) == distances(small_gauge(seed=1))
    place.files.pipe_file(place.path("models/*/revisions/1.json"), b"{")
    assert store.roll_back("m") == 2
    assert "no readable revision that was active before" in place.models("rollback", "m", code=1).stderr
    assert states(place.models("--json")) == [("m", 2, True)]


def test_the_commands_go_from_files_to_an_active_revision(place, tmp_path):
    for seed in (0, 1):
        embeddings, labels = draw(2000, seed)
        np.savez(tmp_path / f"{seed}.npz", embeddings=embeddings, labels=labels)
    common = ["--model", "m", "--store", place.url]
    run("fit", tmp_path / "0.npz", *common)
    assert place.models().stdout.splitlines()[1].split()[:3] == ["m", "1", "fitted"]
    run("calibrate", tmp_path / "1.npz", *common, "--window", 100, "--resamples", 500)
    assert place.models("list").stdout.splitlines()[1].split()[:7] == [
        "m",
        "2",
        "active",
        "100",
        "12",
        "3",
        "2000",
    ]
    assert "resamples=500" in place.models("show", "m").stdout
    for command in ("show", "rollback", "retire"):
        assert "has no model 'typo'" in place.models(command, "typo", code=1).stderr


def test_a_typed_store_wins_over_the_variable_before_or_after_the_subcommand(folder, tmp_path):
    other = Store(tmp_path / "other")
    activate(other, "m", small_gauge())
    variable = {"DRIFTGAUGE_STORE": other.name}
    for arguments in (["--store", folder.url, "retire", "m"], ["retire", "m", "--store", folder.url]):
        activate(folder.store, "m", small_gauge())
        run("models", *arguments, env=variable)
        assert (folder.store.active("m"), other.active("m")) == (None, 1)
    assert states(run("models", "--json", "show", "m", env=variable)) == [("m", 1, True)]


def test_another_dimension_needs_a_new_name_or_a_retirement(folder):
    activate(folder.store, "m", small_gauge())
    with pytest.raises(DriftgaugeError, match="active with 12 dimensions"):
        folder.store.save("m", small_gauge(dimension=13))
    folder.store.retire("m")
    activate(folder.store, "m", small_gauge(dimension=13))
    assert "active with 13 dimensions" in folder.models("activate", "m", 1, code=1).stderr


def test_any_name_stays_inside_the_store_and_apart_from_the_others(place):
    long = "猫" * (MAX_NAME_LENGTH - 1)
    names = ["../x", "../../../x", "/x", "..", ".", "a/b", "a_b", "a\\b", "Model", "model", "é", "e\u0301"]
    names += [long + "a", long + "b", "nul\0", "*?[a]#%2F", " ", "CON", "x.json", "\x1b[2J\n"]
    for name in names:
        place.store.save(name, small_gauge().baseline, source=name)
    activate(place.store, "../x", small_gauge())
    assert place.store.models() == sorted(names)
    assert [place.store.info(name, 1).source for name in names] == names
    assert "\\x1b[2J\\n" in place.models().stdout
    paths = place.files.find(place.root.removesuffix("/nested/store"))
    assert all(path.startswith(f"{place.root}/") and ".." not in path for path in paths)
    assert len({path.lower() for path in paths}) == len(paths)  # For file systems that ignore case.
    for name in ("", long + "ab", "\udcff"):
        with pytest.raises(DriftgaugeError, match="A model's name must be"):
            place.store.save(name, small_gauge())


def test_concurrent_writers_each_get_a_revision_of_their_own(place):
    gauge, start = small_gauge(), threading.Barrier(8)

    def write(writer):
        store = Store(place.url)
        start.wait()
        number = store.save("m", gauge, source=str(writer))
        store.activate("m", number)
        return number

    with ThreadPoolExecutor(8) as pool:
        numbers = list(pool.map(write, range(8)))
    assert sorted(numbers) == place.store.numbers("m") == list(range(1, 9))
    assert [place.store.info("m", number).source for number in numbers] == list("01234567")
    assert place.store.active("m") in numbers


def test_a_reader_never_sees_half_of_a_write(place):
    activate(place.store, "m", small_gauge())
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [activate(Store(place.url), "m", small_gauge()) for _ in range(10)])
        while not writing.done():
            assert place.store.gauge("m").size == small_gauge().size
            assert place.store.baseline("m").dimension == 12
    assert writing.result()[-1] == place.store.active("m") == 11


@pytest.mark.parametrize("step", range(10))
def test_a_writer_that_fails_at_any_step_leaves_a_whole_revision_active(folder, monkeypatch, step):
    """Five files are written, and each is synced and then its folder."""
    activate(folder.store, "m", small_gauge())
    steps = iter(range(10))

    def fsync(_):
        if next(steps) == step:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "fsync", fsync)
        activate(folder.store, "m", small_gauge(seed=1))
    assert distances(folder.store.gauge("m")) == distances(small_gauge(seed=folder.store.active("m") - 1))
    assert all(folder.store.gauge("m", number) for number in folder.store.numbers("m"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum does not match"),
        (lambda data: data[: len(data) // 2], "checksum does not match"),
        (lambda data: b"", "cut short"),
        (lambda data: pickle.dumps({"a": 1}) * 9, "did not write this file"),
        (lambda data: data[:10] + b"\0\2" + data[12:], "has format 2 .* upgrade"),
        (lambda data: seal(small_gauge(seed=1).baseline, 1), "checksum does not match"),
    ],
    ids=["flipped", "half", "empty", "pickle", "later", "swapped"],
)
def test_a_damaged_file_is_refused_with_its_cause(place, damage, message):
    place.store.save("m", small_gauge())
    path = place.path(f"models/*/data/{place.store.info('m').baseline}")
    place.files.pipe_file(path, damage(place.files.cat_file(path)))
    with pytest.raises(Unreadable, match=message):
        place.store.activate("m", 1)
    assert place.store.active("m") is None


def test_models_shows_what_is_intact_beside_what_is_damaged(place):
    for model in ("a", "a", "b"):
        activate(place.store, model, small_gauge())
    manifest = place.path("models/a-*/revisions/2.json")
    place.files.pipe_file(manifest, place.files.cat_file(manifest).replace(b'"format": 1', b'"format": 2'))
    listed, shown = place.models("--json", code=1), place.models("show", "a", "--json", code=1)
    assert (states(listed), states(shown)) == ([("b", 1, True)], [("a", 1, False)])
    assert all("2.json is damaged, or from a later release" in result.stderr for result in (listed, shown))

    place.files.rm_file(manifest)
    assert place.store.save("a", small_gauge()) == 3  # As 2, it would be active unasked.
    place.files.rm_file(place.path("active/a-*"))
    assert "is missing" in place.models("show", "a", code=1).stderr
    place.models("rollback", "a")
    assert states(place.models("--json")) == [("a", 1, True), ("b", 1, True)]


def test_a_store_that_is_not_there_is_not_an_empty_one(place):
    with pytest.raises(Unavailable, match="There is no store"):
        place.store.active("m")
    assert "There is no store" in place.models(code=1).stderr
    place.store.prepare("m")
    assert place.store.active("m") is None


def test_wrong_keys_or_a_wrong_bucket_give_one_message_without_secrets(bucket):
    activate(bucket.store, "m", small_gauge())
    command = [sys.executable, "-m", "driftgauge", "models", "--store", bucket.url]
    environment = {**os.environ, "AWS_SECRET_ACCESS_KEY": f"{SECRET}-wrong"}
    refused = subprocess.run(command, env=environment, capture_output=True, text=True).stderr
    assert refused.startswith("Error: The store s3://")
    assert "credentials" in refused
    inline = run("models", "--store", f"s3://key:{SECRET}@{BUCKET}/x", code=1).stderr
    assert "in the environment" in inline
    assert SECRET not in refused + inline
    assert "no store at" in run("models", "--store", "s3://no-such-bucket/x", code=1).stderr


def test_a_server_that_hangs_is_an_outage(s3, bucket, monkeypatch):
    activate(bucket.store, "m", small_gauge())
    with s3.hung(), monkeypatch.context() as patch:
        patch.setattr(storage, "REQUEST_SECONDS", 0.5)
        for ask in (bucket.store.models, lambda: bucket.store.active("m")):
            with pytest.raises(Unavailable, match="no answer in"):
                ask()
    assert bucket.store.active("m") == 1


def test_a_worker_scores_from_a_bucket_through_damage_and_an_outage(bootstrap, tmp_path, s3, bucket):
    def feed():
        rig.send(messages("m", *draw(100, 0)))
        rig.catch_up()

    activate(bucket.store, "m", small_gauge())
    with Rig(bootstrap, tmp_path) as rig:
        worker = rig.start_worker("--store", bucket.url, "--commit-interval", "200ms")
        feed()
        number = bucket.store.save("m", small_gauge(seed=1))
        data = bucket.path(f"models/*/data/{bucket.store.info('m').calibration}")
        whole = bucket.files.cat_file(data)
        worker.process.send_signal(signal.SIGSTOP)  # So that it never sees the new revision whole.
        bucket.store.activate("m", number)
        bucket.files.pipe_file(data, whole[:100])
        worker.process.send_signal(signal.SIGCONT)
        eventually(lambda: worker.metric("baseline_unreadable", model="m"))
        feed()

        bucket.files.pipe_file(data, whole)
        bucket.store.activate("m", number)
        eventually(lambda: worker.metric("store_up") and not worker.series("baseline_unreadable"))
        with s3.hung():
            feed()
            eventually(lambda: worker.series("store_up")[0].value == 0)
            feed()
            assert worker.get("/readyz")
        eventually(lambda: worker.metric("store_up"))
        assert [record.revision for record in rig.records()] == [1, 1, 2, 2]
        assert SECRET not in worker.log
