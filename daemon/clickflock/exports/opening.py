"""Chooses the destination that `export.sessions` names."""

import os
import sys
from pathlib import Path

from clickflock.batches import State
from clickflock.errors import UserError
from clickflock.exports.export import Export
from clickflock.exports.forms import JSON_LINES, csv_format
from clickflock.exports.lines import LineFile, LineStream
from clickflock.exports.sink import Sink
from clickflock.settings import Settings
from clickflock.storage.disk import explained

_CHOICES = (
    "--sessions-out takes a local path that ends in .jsonl, .csv or .parquet,"
    " kafka://HOST:PORT/TOPIC, or - for standard output"
)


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
    target, models = settings.export.sessions, settings.models.enabled
    assert target is not None
    if target.startswith("kafka://"):
        from clickflock.exports.topic import Topic

        return Topic(target, settings.kafka)
    if target == "-":
        return LineStream(os.fdopen(os.dup(sys.stdout.fileno()), "wb"), "standard output", JSON_LINES)
    if "://" in target:
        raise UserError(_CHOICES)
    suffix, path = Path(target).suffix.lower(), Path(target).expanduser()
    if suffix == ".parquet":
        from clickflock.exports.parquet import Parquet

        return Parquet(path.resolve(), models, position, folder=follow, replace=replace)
    form = csv_format(models) if suffix == ".csv" else JSON_LINES
    with explained(f"write to {path}"):
        if path.exists() and not (path.is_file() or path.is_dir()):
            return LineStream(path.open("wb"), target, form)
    if suffix not in (".jsonl", ".ndjson", ".csv"):
        raise UserError(_CHOICES)
    return LineFile(path.resolve(), form, position, replace)
