"""Gathers the settings from a TOML file, the environment and the command line."""

import difflib
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import EnvSettingsSource, SettingsError

from clickflock.errors import UserError
from clickflock.settings import Settings

Tree = dict[str, Any]
_PASTED = {"\xa0": "no-break spaces", "```": "``` lines"}
"""What comes along, unseen or unheeded, when settings are copied from a web page."""


def load_settings(config: Path | None, assignments: Iterable[str], flags: Mapping[str, Any]) -> Settings:
    """`assignments` are `section.key=value`; `flags` maps such keys to values, None for not given."""
    try:
        tree = _merged(_read(config) if config else {}, EnvSettingsSource(Settings)())
    except SettingsError as error:
        raise UserError(f"a CLICKFLOCK_ variable cannot be read: {error}") from error
    for key, value in [*map(_assignment, assignments), *flags.items()]:
        if value is not None:
            for part in reversed(key.split(".")):
                value = {part: value}
            tree = _merged(tree, value)
    try:
        return Settings(**tree)
    except ValidationError as error:
        faults = dict(map(_explain, error.errors()))
        raise UserError("; ".join(f"setting {name}: {fault}" for name, fault in faults.items())) from error


def _read(config: Path) -> Tree:
    try:
        text = unicodedata.normalize("NFC", config.read_text("utf-8-sig"))
        return tomllib.loads(text)
    except OSError as error:
        raise UserError(f"cannot read {config}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{config} is not UTF-8; save it in that encoding") from error
    except tomllib.TOMLDecodeError as error:
        hints = (f"; remove its {what}" for mark, what in _PASTED.items() if mark in text)
        raise UserError(f"{config} is not valid TOML: {error}{''.join(hints)}") from error


def _assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise UserError(f"--set {key} has no value; write --set section.key=value")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"] if value[:1] in ("[", "{") else value
    except tomllib.TOMLDecodeError:
        return key.strip(), value  # such as the address [::1]:8470


def _merged(under: Tree, over: Tree) -> Tree:
    return under | {
        key: _merged(under[key], value)
        if isinstance(value, dict) and isinstance(under.get(key), dict)
        else value
        for key, value in over.items()
    }


def setting_names() -> list[str]:
    names = []
    for name, field in Settings.model_fields.items():
        is_section = isinstance(field.default, BaseModel)
        names += [f"{name}.{key}" for key in type(field.default).model_fields] if is_section else [name]
    return names


def _explain(error: ErrorDetails) -> tuple[str, str]:
    # The other parts of a location name the branches of a union.
    name = ".".join(str(part) for part in error["loc"] if str(part).replace("_", "").isalnum())
    if error["type"] != "extra_forbidden":
        return name, error["msg"].removeprefix("Value error, ")
    same_key = [known for known in setting_names() if known.endswith(f".{error['loc'][-1]}")]
    near = same_key or difflib.get_close_matches(name, setting_names(), 1, 0.5)
    return name, "there is no such setting" + (f"; did you mean {' or '.join(near)}?" if near else "")
