"""Builds the page: one HTML document that the monitor serves and that a report fills with its data."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from string import Template

import msgspec

_STYLES = ("vendor/uPlot.min.css", "theme.css", "layout.css", "panels.css")
# In the order of their imports. Joined, they share one scope, so their top-level names must differ.
_MODULES = (
    "dom.js", "wording.js", "sources.js", "windows.js", "chart.js", "notices.js", "overview.js",
    "timeline.js", "labels.js", "explanation.js", "detail.js", "model.js", "app.js",
)  # fmt: skip
_IMPORT_OR_EXPORT = re.compile(r"^import [^;]*;$|^export ", re.MULTILINE)


def render_page(report: object = None) -> str:
    """With `report`, the page shows that data and asks no server."""
    # No "<" is left to end the element that holds the data.
    data = msgspec.json.encode(report).decode().replace("<", "\\u003c")
    return Template(_read("index.html")).substitute(
        policy=security_policy(live=report is None), style=_style(), script=_script(), data=data
    )


def security_policy(*, live: bool) -> str:
    """Allows our own script and style, by their hashes, and nothing else."""
    return (
        f"default-src 'none'; script-src {_hash(_script())}; style-src {_hash(_style())}; img-src data:; "
        "base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if live else "")
    )


@cache
def _script() -> str:
    """Browsers load no modules from a file on disk, so the modules become one."""
    library = f"/*\n{_read('vendor/uPlot.LICENSE')}*/\n{_read('vendor/uPlot.iife.min.js')}"
    return "\n".join([library, *(_IMPORT_OR_EXPORT.sub("", _read(name)) for name in _MODULES)])


@cache
def _style() -> str:
    return "\n".join(map(_read, _STYLES))


def _read(name: str) -> str:
    return (files("driftgauge.monitoring") / "web" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
