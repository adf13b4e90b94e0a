"""A Schema Registry, through confluent-kafka's client."""

import re
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient, SchemaRegistryError

from driftgauge.errors import DriftgaugeError, Unavailable
from driftgauge.formats.avro import schema_text
from driftgauge.formats.wire import SchemaText
from driftgauge.formats.wire.framing import SchemaId

STORM_MISSES = 20
STORM_SECONDS = 60
HIGHEST_LIKELY_ID = 2**22
"""Registries count up from 1 or from 100,001. Random bytes and text give a higher id 999 times in 1,000."""

_SCHEMA_NOT_FOUND = 40403
_DEFAULTS = {"timeout": "5", "max.retries": "0"}
_NUMBERS = ("timeout", "max.retries", "retries.wait.ms", "retries.max.wait.ms", "cache.capacity")


class Registry:
    """`properties` are those of confluent-kafka's registry client, such as `basic.auth.user.info`."""

    def __init__(self, url: str, properties: Mapping[str, Any] | None = None) -> None:
        self.url = re.sub(r"//.*?@(?=[^@]*?(,\s*https?://|$))", "//", url)
        if not url.startswith(("http://", "https://")):
            raise DriftgaugeError("The registry's URL must start with http:// or https://.")
        settings = {**_DEFAULTS, **(properties or {}), "url": url}
        try:
            settings |= {key: float(settings[key]) for key in _NUMBERS if key in settings}
            self._client = SchemaRegistryClient(settings)
        except (ValueError, TypeError, OSError) as error:
            cause = "a URL is malformed" if "@" in str(error) or "Port" in str(error) else error
            raise DriftgaugeError(f"The registry's settings are wrong: {cause}.") from None
        self._known: dict[SchemaId, SchemaText] = {}
        self._misses: deque[float] = deque(maxlen=STORM_MISSES)
        self._missed: dict[SchemaId, float] = {}

    def __repr__(self) -> str:
        return f"Registry({self.url!r})"

    def lookup(self, schema_id: SchemaId) -> SchemaText | None:
        """None for an unknown id. Raises `Unavailable` when the registry cannot tell."""
        if schema_id in self._known:
            return self._known[schema_id]
        if self._is_garbage(schema_id):
            return None
        with self._asking(f"give schema {schema_id}"):
            if (schema := self._fetch(schema_id)) is None:
                self._misses.append(time.monotonic())
                _remember(self._missed, schema_id, time.monotonic())
                return None
            if not schema.schema_str:
                self._client.clear_caches()  # It keeps even an answer without a schema.
                raise ValueError
            found = SchemaText(
                schema.schema_str, schema.schema_type or "AVRO", self._references(schema, set())
            )
        _remember(self._known, schema_id, found)
        return found

    def register(self, topic: str, guid: bool = False) -> SchemaId:
        """The id or the GUID of our event schema under TOPIC-value. It is registered if it is not there."""
        subject, schema = f"{topic}-value", Schema(schema_text("event"), "AVRO")
        with self._asking(f"register the event schema under {subject!r}"):
            try:  # Looking up needs no permission to write.
                found = self._client.lookup_schema(subject, schema)
            except SchemaRegistryError as error:
                if error.http_status_code != 404:
                    raise
                found = self._client.register_schema_full_response(subject, schema)
        if guid and found.guid:
            return UUID(found.guid)
        if not guid and found.schema_id is not None:
            return found.schema_id
        raise DriftgaugeError(f"The registry at {self.url} gives no GUIDs. Put the schema id in the prefix.")

    def _fetch(self, schema_id: SchemaId) -> Schema | None:
        try:
            if isinstance(schema_id, UUID):
                return self._client.get_schema_by_guid(str(schema_id))
            return self._client.get_schema(schema_id)
        except SchemaRegistryError as error:
            if error.error_code == _SCHEMA_NOT_FOUND:
                return None
            # Any other 404 comes from a wrong URL, or from a registry that is older than GUIDs.
            if error.http_status_code != 404 or not isinstance(schema_id, UUID):
                raise
        self._fetch(0)  # Raises if it was the URL.
        return None

    def _is_garbage(self, schema_id: SchemaId) -> bool:
        """An unknown id may be registered at any time, so only a storm of them saves us from asking."""
        if isinstance(schema_id, int) and schema_id < 0:
            return True
        recently = time.monotonic() - STORM_SECONDS
        if len(self._misses) < STORM_MISSES or self._misses[0] < recently:
            return False
        highest = max((2 * known for known in self._known if isinstance(known, int)), default=0)
        unlikely = isinstance(schema_id, int) and schema_id > max(highest, HIGHEST_LIKELY_ID)
        return unlikely or self._missed.get(schema_id, recently) > recently

    def _references(self, schema: Schema, seen: set[tuple[str, int]]) -> tuple[str, ...]:
        texts: list[str] = []
        for reference in schema.references or ():
            version = (str(reference.subject), int(reference.version or 0))
            if version not in seen:
                seen.add(version)
                used = self._client.get_version(*version, deleted=True).schema
                texts += [*self._references(used, seen), str(used.schema_str)]
        return tuple(texts)

    @contextmanager
    def _asking(self, what: str) -> Iterator[None]:
        """No text of the client or the server is passed on, since either may quote credentials."""
        failure = f"The registry at {self.url} could not {what}"
        try:
            yield
        except SchemaRegistryError as error:
            remedy = {
                401: "Check the credentials in --registry-auth or --registry-config.",
                403: "Give these credentials access to the subject.",
                404: "Check the URL in --registry.",
                409: "The subject holds another schema: choose another topic, or relax its compatibility.",
            }.get(error.http_status_code, "Check the registry's log.")
            raise Unavailable(f"{failure}: HTTP {error.http_status_code}. {remedy}") from None
        except Exception as error:  # From the HTTP, TLS, OAuth and JSON libraries under the client.
            raise Unavailable(
                f"{failure}: {type(error).__name__}. Check the URL in --registry, and its certificate."
            ) from None


def _remember(cache: dict[SchemaId, Any], key: SchemaId, value: object) -> None:
    cache[key] = value
    if len(cache) > 10_000:
        del cache[next(iter(cache))]
