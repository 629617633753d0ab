"""A store in S3, GCS or Azure, through obstore."""

import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from obstore import exceptions
from obstore.store import ObjectStore, from_url

from clickflock.errors import UserError
from clickflock.storage.contract import Entry

_CLIENT_OPTIONS = ("allow_http", "proxy_url", "root_certificate")
_PUBLIC_OPTIONS = re.compile(r"endpoint|base_url|region|bucket|container_name|account_name", re.IGNORECASE)
_LARGE = 4 << 20
"""Bytes. A larger upload gets minutes to finish, not seconds."""


class Bucket:
    """A `Store`. Credentials come from the options, else from the cloud's usual environment."""

    def __init__(self, url: str, options: Mapping[str, str]) -> None:
        if not re.fullmatch(r"(s3|gs|az)://[^/@?:]+(/[^?]*)?", url):
            raise UserError(
                "a storage URL is s3://BUCKET/PATH, gs://BUCKET/PATH or az://CONTAINER/PATH;"
                " give its endpoint and credentials in the setting state.storage or in the environment"
            )
        self.url = url.rstrip("/")
        self._options = {name.lower(): value for name, value in options.items()}
        with self._explained("use"):
            self._store = self._connect(patience="15s")
            self._uploads = self._connect(patience="10m")

    def _connect(self, patience: str) -> ObjectStore:
        config: Any = {name: value for name, value in self._options.items() if name not in _CLIENT_OPTIONS}
        given = {**os.environ, **self._options}
        client: Any = {
            "allow_http": any(
                re.match(r"(aws_|azure_\w*)?endpoint|base_url", name.lower()) and value.startswith("http://")
                for name, value in given.items()
            ),
            "read_timeout": patience,
            "timeout": "1d",  # sources stream large logs at their own pace
            "pool_max_idle_per_host": "0",  # MinIO drops a connection after refusing a put
            **{name: value for name, value in self._options.items() if name in _CLIENT_OPTIONS},
        }
        retry: Any = {"max_retries": 3, "retry_timeout": timedelta(seconds=10)}
        return from_url(self.url, config=config, client_options=client, retry_config=retry)

    def entries(self, folder: str = "") -> list[Entry]:
        return sorted(self.scan(folder=folder), key=lambda entry: entry.name)

    def scan(self, after: str = "", folder: str = "") -> Iterator[Entry]:
        """List lazily the names after `after`, in the service's order (by name, but for S3 Express)."""
        with self._explained("list"):
            for page in self._store.list(folder or None, offset=after or None, chunk_size=1000):
                for item in page:
                    yield Entry(item["path"], item["size"], item["last_modified"].timestamp())

    @contextmanager
    def open(self, name: str, start: int = 0) -> Iterator[io.BufferedReader]:
        with self._explained("read from", passing=FileNotFoundError):
            result = self._store.get(name, options={"range": {"offset": start}} if start else None)
        yield io.BufferedReader(_Download(self._pieces(result.stream(1 << 18))))

    def _pieces(self, stream: Any) -> Iterator[memoryview]:
        with self._explained("read from"):
            for piece in stream:
                yield memoryview(piece)

    def create(self, name: str, parts: Sequence[bytes | memoryview]) -> bool:
        store = self._uploads if sum(map(len, parts)) > _LARGE else self._store
        try:
            with self._explained("write to", passing=exceptions.AlreadyExistsError):
                store.put(name, iter(parts), mode="create")
        except exceptions.AlreadyExistsError:
            return False
        return True

    def delete(self, name: str) -> None:
        with self._explained("delete from"), suppress(FileNotFoundError):
            self._store.delete(name)

    @contextmanager
    def _explained(self, action: str, passing: type[Exception] | tuple[()] = ()) -> Iterator[None]:
        try:
            yield
        except passing:
            raise
        except (exceptions.BaseError, OSError, ValueError) as error:
            raise UserError(
                f"cannot {action} {self.url}: {self._cause(error)}; check that the service is up, that the"
                " bucket exists, and the endpoint and credentials in state.storage or the environment"
            ) from None

    def _cause(self, error: Exception) -> str:
        """The gist of an error. Answers can quote keys and signatures, and so can URLs."""
        text = str(error)
        gist = re.sub(r"\?\S*|(?<=://)\S*@", "", re.split(r"[\n<{]", text)[0]).rstrip(": ")
        for name, value in self._options.items():
            if len(value) > 5 and not _PUBLIC_OPTIONS.search(name):
                gist = gist.replace(value, "***")
        code = re.search(r"<Code>(\w+)</Code>", text)
        return f"{gist} ({code[1]})" if code else gist


class _Download(io.RawIOBase):
    def __init__(self, pieces: Iterator[memoryview]) -> None:
        self._pieces = pieces
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or next(self._pieces, self._rest)
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        return size
