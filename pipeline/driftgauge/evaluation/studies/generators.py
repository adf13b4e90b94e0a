"""Synthetic tables whose concept changes: SEA (Street and Kim, 2001) and Agrawal et al. (1993).

A concept only decides the class. Each one alternates its two classes by redrawing rows, as in
Poenaru-Olaru et al. (2022), and that is what moves the features.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit

from driftgauge.arrays import Mask
from driftgauge.formats.files.table import Chunk

Draw = Callable[[int, np.random.Generator], Chunk]
Concept = Callable[[Chunk], Mask]

ROWS = 100_000
_SEA_NOISE = 0.1


def sea(width: int = 1, seed: int = 0) -> Chunk:
    """`width` is the number of rows over which the concept changes. 1 is abrupt."""
    rng = np.random.default_rng(seed)
    table = _stream(_sea_rows, partial(_sea_class, bound=7), partial(_sea_class, bound=9), width, rng)
    return table | {"class": table["class"] ^ (rng.random(ROWS) < _SEA_NOISE)}


def agraw1(width: int = 1, seed: int = 0) -> Chunk:
    return _stream(_agrawal_rows, _by_age, _by_income, width, np.random.default_rng(seed))


def agraw2(width: int = 1, seed: int = 0) -> Chunk:
    return _stream(_agrawal_rows, _by_income, _by_age, width, np.random.default_rng(seed))


GENERATORS = {"sea": sea, "agraw1": agraw1, "agraw2": agraw2}


def _stream(draw: Draw, old: Concept, new: Concept, width: int, rng: np.random.Generator) -> Chunk:
    # Wide changes are centred later, so that they too begin after row 50,000.
    centre = 55_000 if width <= 5_000 else 60_000 if width <= 10_000 else 65_000
    is_new = rng.random(ROWS) < expit(4 * (np.arange(ROWS) - centre) / width)
    before = _alternating(draw, old, int((~is_new).sum()), rng)
    after = _alternating(draw, new, int(is_new.sum()), rng)
    order = is_new.argsort(kind="stable").argsort()
    return {name: np.concatenate([before[name], after[name]])[order] for name in before}


def _alternating(draw: Draw, concept: Concept, rows: int, rng: np.random.Generator) -> Chunk:
    # The rarest class of any concept has a share of 0.245, so this many hold enough of each.
    candidates = draw(3 * rows + 1000, rng)
    classes = concept(candidates)
    wanted = np.arange(rows) % 2
    chosen = np.empty(rows, np.int64)
    for value in (0, 1):
        chosen[value::2] = np.flatnonzero(classes == value)[: len(chosen[value::2])]
    return {name: values[chosen] for name, values in candidates.items()} | {"class": wanted}


def _sea_rows(rows: int, rng: np.random.Generator) -> Chunk:
    return {f"attrib{number}": rng.uniform(0, 10, rows) for number in (1, 2, 3)}


def _sea_class(table: Chunk, bound: float) -> Mask:
    return np.asarray(table["attrib1"] + table["attrib2"] > bound)


def _agrawal_rows(rows: int, rng: np.random.Generator) -> Chunk:
    salary, zipcode = rng.uniform(20_000, 150_000, rows), rng.integers(9, size=rows)
    return {
        "salary": salary,
        "commission": np.where(salary < 75_000, rng.uniform(10_000, 75_000, rows), 0),
        "age": rng.integers(20, 81, rows),
        "elevel": rng.integers(5, size=rows),
        "car": rng.integers(20, size=rows),
        "zipcode": zipcode,
        "hvalue": (9 - zipcode) * 100_000 * rng.uniform(0.5, 1.5, rows),
        "hyears": rng.integers(1, 31, rows),
        "loan": rng.uniform(0, 500_000, rows),
    }


def _by_age(table: Chunk) -> Mask:
    """Agrawal's function 1."""
    return np.asarray((table["age"] >= 40) & (table["age"] < 60))


def _by_income(table: Chunk) -> Mask:
    """Agrawal's function 6."""
    low = np.select([table["age"] < 40, table["age"] < 60], [50_000, 75_000], 25_000)
    income = table["salary"] + table["commission"]
    return np.asarray((income < low) | (income > low + 50_000))
