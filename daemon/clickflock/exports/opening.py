"""Chooses the destination that `export.sessions` names."""

import os
import sys
from pathlib import Path

from clickflock.batches import State
from clickflock.errors import UserError
from clickflock.exports.export import Export
from clickflock.exports.sink import Sink
from clickflock.settings import Settings
from clickflock.storage.folder import explained

_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".parquet")


def open_export(settings: Settings, follow: bool, state: State | None, resumable: bool = True) -> Export:
    """Open the export, and take it back to `state`, the result of its `state()` in the loaded snapshot.

    An export that no snapshot will cover (it is not `resumable`, or there is no `state.url`) overwrites an
    earlier one. Otherwise, a file that is in the way is renamed.
    """
    state = state or {"position": {}, "waiting": []}
    replace = not (resumable and settings.state.url)
    sink = _open_sink(settings, follow, state["position"], replace)
    return Export(sink, settings.models.enabled, follow, state["waiting"])


def _open_sink(settings: Settings, follow: bool, position: State, replace: bool) -> Sink:
    # These load Polars, which a process without an export is spared.
    from clickflock.exports import tables
    from clickflock.exports.lines import LineFile, LineStream, TextFormat
    from clickflock.exports.parquet import Parquet
    from clickflock.exports.topic import Topic

    target, models = settings.export.sessions, settings.models.enabled
    assert target is not None
    form = TextFormat(tables.json_lines, tables.JSON_OPENING)
    if target.startswith("kafka://"):
        return Topic(target, settings.kafka)
    if target == "-":
        return LineStream(os.fdopen(os.dup(sys.stdout.fileno()), "wb"), "standard output", form)
    suffix, path = Path(target).suffix.lower(), Path(target).expanduser()
    if suffix == ".csv":
        form = TextFormat(tables.csv_lines, tables.CSV_OPENING, tables.csv_header(models))
    if (
        "://" not in target
        and suffix != ".parquet"
        and path.exists()
        and not (path.is_file() or path.is_dir())
    ):
        with explained(f"write to {path}"):
            return LineStream(path.open("wb"), target, form)
    if "://" in target or suffix not in _SUFFIXES:
        raise UserError(
            "--sessions-out takes a local path that ends in .jsonl, .csv or .parquet,"
            " kafka://HOST:PORT/TOPIC, or - for standard output"
        )
    if suffix == ".parquet":
        return Parquet(path.resolve(), models, position, folder=follow, replace=replace)
    return LineFile(path.resolve(), form, position, replace)
