"""Files that are whole or refused: a version and a checksum inside, and an atomic write."""

import hashlib
import os
import struct
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.packing import pack, unpack

T = TypeVar("T")

_MAGIC = b"driftgauge"
_HEADER = struct.Struct(">10sH32s")


def seal(value: object, version: int) -> bytes:
    body = pack(value)
    return _HEADER.pack(_MAGIC, version, hashlib.sha256(body).digest()) + body


def checksum(sealed: bytes) -> str:
    return bytes(_HEADER.unpack_from(sealed)[2]).hex()


def unseal(sealed: bytes, kind: type[T], version: int, expected: str | None = None) -> T:
    """`expected` is the checksum that the file must have, where that is known."""
    if len(sealed) < _HEADER.size or not sealed.startswith(_MAGIC):
        raise DriftgaugeError("driftgauge did not write this file, or it is cut short")
    _, found, digest = _HEADER.unpack_from(sealed)
    if found != version:
        raise DriftgaugeError(
            f"it has format {found} and this release reads {version}, so upgrade driftgauge"
        )
    body = memoryview(sealed)[_HEADER.size :]
    if hashlib.sha256(body).digest() != digest or expected not in (None, digest.hex()):
        raise DriftgaugeError("its checksum does not match")
    return unpack(body, kind)


def write_atomically(
    files: AbstractFileSystem, path: str, data: bytes, *, replace: bool = True, **options: Any
) -> None:
    """Readers see all of `data` or none. Without `replace`, an existing file raises OSError."""
    if not isinstance(files, LocalFileSystem):
        # An object store shows an object only when it is whole.
        files.pipe_file(path, data, mode="overwrite" if replace else "create", **options)
        return
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        (os.replace if replace else os.link)(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    # After a power cut, a later file must not be there without this one. Not every system can sync a folder.
    with suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
