"""Commands that score windows hold BLAS to one thread."""

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

from driftgauge import Store
from tests.support.commands import run
from tests.support.streams import activate, draw, small_gauge


@pytest.mark.parametrize(
    "command",
    [
        "calibrate a.npz --model m --window 100 --resamples 500",
        "score a.npz --model m",
        "explain m:a.npz:0:0",
        "worker",
    ],
)
def test_windows_are_scored_on_one_thread(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    activate(Store("store"), "m", small_gauge())
    embeddings, labels = draw(3000, 2)
    np.savez("a.npz", embeddings=embeddings, labels=labels)
    blas, threads, eigenvalues = ThreadpoolController().select(user_api="blas"), set(), np.linalg.eigvalsh

    def watch(*_):
        threads.update(library.num_threads for library in blas.lib_controllers)

    monkeypatch.setattr(np.linalg, "eigvalsh", lambda matrix: watch() or eigenvalues(matrix))
    monkeypatch.setattr("driftgauge.monitoring.service.serve_worker", watch)
    # A worker would take over this process's signals and logs.
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("driftgauge.cli.logs.start_logging", lambda _: None)
    with blas.limit(limits=2):
        run(*command.split(), "--store", "store")
    assert threads == {1}
