"""The files under a store's URL. An outage is never taken for a missing file, and no request waits for long."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import fsspec

from driftgauge.errors import DriftgaugeError, Unavailable
from driftgauge.formats.sealed import write_atomically

REQUEST_SECONDS = 10
TRANSFER_SECONDS = 300
"""For a baseline, which can have hundreds of megabytes."""

_MARKER = "driftgauge-store.json"
"""Without this file, an empty mount or a mistyped URL would mean that no model has a baseline."""
_CREDENTIALS = re.compile(r"(?<=://)\S*@|\?\S+=\S*")


class Storage:
    """A folder, or any URL that fsspec can open. Every method raises Unavailable if it cannot answer."""

    def __init__(self, url: str) -> None:
        self.name = _CREDENTIALS.sub("", url)
        try:
            self._files, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
        except Exception as error:
            remedy = (
                " Install driftgauge[s3]." if url.startswith("s3") and isinstance(error, ImportError) else ""
            )
            raise DriftgaugeError(f"Cannot open the store {self.name}: {_cause(error)}.{remedy}") from None
        if "@" in self._root and not self._is_local:
            raise DriftgaugeError(f"Give the credentials for {self.name} in the environment, not in its URL.")

    def create(self) -> None:
        self.add(_MARKER, b'{"format": 1}\n')

    def read(self, path: str, *, large: bool = False) -> bytes | None:
        """None if the store is there and has no such file."""
        with self._request(large) as limit, suppress(FileNotFoundError):
            return bytes(self._files.cat_file(f"{self._root}/{path}", **limit))
        self._confirm()
        return None

    def stamps(self, folder: str) -> dict[str, str]:
        """The names in a folder, each with a text that changes when the file does."""
        with self._request() as limit, suppress(FileNotFoundError, NotADirectoryError):
            entries = self._files.ls(f"{self._root}/{folder}", detail=True, **limit)
            if entries:
                return {entry["name"].rstrip("/").rsplit("/", 1)[-1]: str(entry) for entry in entries}
        self._confirm()
        return {}

    def write(self, path: str, data: bytes, *, large: bool = False) -> None:
        with self._request(large) as limit:
            write_atomically(self._files, f"{self._root}/{path}", data, **limit)

    def add(self, path: str, data: bytes) -> bool:
        """Write a file unless it exists, and say whether it was written."""
        if self._exists(path):
            return False
        try:
            with self._request() as limit:
                write_atomically(self._files, f"{self._root}/{path}", data, replace=False, **limit)
        except Unavailable:
            # Each server has an error of its own for the loser of a race.
            if not self._exists(path):
                raise
            return False
        return True

    @property
    def _is_local(self) -> bool:
        return bool(getattr(self._files, "local_file", False))

    def _exists(self, path: str) -> bool:
        with self._request() as limit, suppress(FileNotFoundError):
            return bool(self._files.info(f"{self._root}/{path}", **limit))
        return False

    def _confirm(self) -> None:
        if not self._exists(_MARKER):
            raise Unavailable(
                f"There is no store at {self.name}. Check --store, or run `driftgauge fit` first."
            )

    @contextmanager
    def _request(self, large: bool = False) -> Iterator[dict[str, Any]]:
        """Yields the arguments that limit a call's time. Left alone, the S3 client retries for minutes."""
        seconds = TRANSFER_SECONDS if large else REQUEST_SECONDS
        try:
            yield {"timeout": seconds} if self._files.async_impl else {}
        except Exception as error:  # Each fsspec backend has exceptions of its own.
            cause = f"no answer in {seconds} s" if isinstance(error, TimeoutError) else _cause(error)
            remedy = "its path and permissions" if self._is_local else "its URL, endpoint and credentials"
            raise Unavailable(f"The store {self.name} cannot answer: {cause}. Check {remedy}.") from None


def _cause(error: Exception) -> str:
    return _CREDENTIALS.sub("", str(error)).rstrip(".") or type(error).__name__
