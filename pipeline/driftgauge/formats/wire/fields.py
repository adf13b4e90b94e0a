"""Where a team's own events keep what driftgauge needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.wire.values import model_text

Role: TypeAlias = Literal["embedding", "label", "model", "time", "id"]
Wanted: TypeAlias = "Role | dict[str, Wanted]"
"""What to take from a value: all of it, in one role, or some of its fields."""


@dataclass(frozen=True)
class Fields:
    """Field names, with dots for nesting. `constant_model` stands in for a model field."""

    embedding: str = "embedding"
    label: str = "label"
    model: str = "model"
    time: str = "timestamp"
    id: str = "id"
    constant_model: str | None = None

    def __post_init__(self) -> None:
        if self.constant_model is not None:
            model_text(self.constant_model)
        for role, path in self.paths.items():
            for other, longer in self.paths.items():
                if role != other and longer[: len(path)] == path:
                    raise DriftgaugeError(
                        f"The {role} and the {other} both come from the field {'.'.join(path)!r}. "
                        f"Give --{role}-field and --{other}-field different fields."
                    )

    @cached_property
    def paths(self) -> dict[Role, list[str]]:
        names: dict[Role, str] = {
            "embedding": self.embedding,
            "label": self.label,
            "model": self.model if self.constant_model is None else "",
            "time": self.time,
            "id": self.id,
        }
        return {role: name.split(".") for role, name in names.items() if name}

    @cached_property
    def wanted(self) -> Wanted:
        """The paths as a tree, to be walked beside a schema."""
        root: dict[str, Wanted] = {}
        for role, (*parents, leaf) in self.paths.items():
            node = root
            for parent in parents:
                child = node.setdefault(parent, {})
                assert isinstance(child, dict)
                node = child
            node[leaf] = role
        return root

    def pick(self, datum: object) -> dict[Role, object]:
        """Take each role's value from a decoded event. What is missing is None."""
        picked: dict[Role, object] = {}
        for role, path in self.paths.items():
            value = datum
            for name in path:
                value = value.get(name) if isinstance(value, dict) else None
            picked[role] = value
        return picked
