"""The meaning of "equal" for two runs."""

import pytest

# Batching moves float32 products a little, and a tail probability magnifies that.
_TOLERANCES = {"fdd": 1e-5, "threshold": 1e-5, "distances": 1e-4, "p_value": 1e-2, "effect": 1e-2}


def comparable(record, ignore=(), exact=True):
    """One side of a comparison is `exact`, and the other allows for rounding."""
    fields = {name: value for name, value in vars(record).items() if name not in ignore}
    for name, tolerance in _TOLERANCES.items():
        if not exact and fields.get(name) is not None:
            fields[name] = pytest.approx(fields[name], rel=tolerance, abs=1e-4 if name == "effect" else 1e-12)
    if "labels" in fields:
        fields["labels"] = {entry.label: comparable(entry, exact=exact) for entry in record.labels}
    return fields


def assert_equal_runs(found, expected, ignore=()):
    def ordered(records):
        return sorted(records, key=lambda record: (record.model, record.partition, record.first_offset))

    assert len(found) == len(expected) > 0
    for one, other in zip(ordered(found), ordered(expected), strict=True):
        assert comparable(one, ignore) == comparable(other, ignore, exact=False)
