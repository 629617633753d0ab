"""Writes the files that are made from the pydantic models: `make generated`."""

import json
import os
from pathlib import Path

from pydantic import BaseModel

from clickflock.exports.record import SessionRecord
from clickflock.runner.daemon import Daemon
from clickflock.serve.app import make_api
from clickflock.serve.metrics.timing import Latencies
from clickflock.settings import Settings
from clickflock.state.manifest import Manifest

ROOT = Path(__file__).parents[1]
_INTRODUCTION = """\
# Settings

No setting is needed to start. Each can be given in three ways; the later ones win.

| Way | Example |
|---|---|
| A TOML file, with `--config FILE.toml` | `timeout = "20m"` under `[sessions]` |
| The environment | `CLICKFLOCK_SESSIONS__TIMEOUT=20m` |
| The command line | `--set sessions.timeout=20m`, or the setting's own flag |

A duration is seconds, or parts such as `90s`, `30m`, `1h30m` and `7d`. A list of words may be written with
commas. `--set` also takes a TOML array or inline table. An unknown setting is an error.

`score` and `report` use the settings that the state was made with, unless you give others.
"""


def _default(value):
    if value in (None, [], {}):
        return ""
    return f"`{','.join(value) if isinstance(value, list) else json.dumps(value).strip(chr(34))}`"


def _table(title, prefix, fields, defaults):
    rows = [
        f"| `{prefix}{name}` | {_default(defaults.get(name))} | {' '.join(field.description.split())} |"
        for name, field in fields.items()
    ]
    return "\n".join([f"\n## {title}\n", "| Setting | Default | Meaning |", "|---|---|---|", *rows, ""])


def settings_page():
    fields = Settings.model_fields
    sections = {name: field.default for name, field in fields.items() if isinstance(field.default, BaseModel)}
    secrets = {f"CLICKFLOCK_{name.upper()}": field for name, field in fields.items() if name not in sections}
    tables = [
        _table(name, f"{name}.", type(section).model_fields, section.model_dump(mode="json"))
        for name, section in sections.items()
    ]
    return _INTRODUCTION + _table("Secrets", "", secrets, {}) + "".join(tables)


def openapi():
    with Daemon([os.devnull], Settings()) as daemon:
        return make_api(daemon, Latencies()).openapi()


def files():
    schemas = {
        "openapi.json": openapi(),
        "settings.schema.json": Settings.model_json_schema(),
        "session.schema.json": SessionRecord.model_json_schema(),
        "snapshot-manifest.schema.json": Manifest.model_json_schema(),
    }
    texts = {f"schemas/{name}": json.dumps(schema, indent=1) + "\n" for name, schema in schemas.items()}
    return {ROOT / name: text for name, text in (texts | {"docs/settings.md": settings_page()}).items()}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, "utf-8")
