"""The options that commands share, and how they become settings."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from clickflock.settings import Settings

Sources = Annotated[
    list[str],
    Argument(
        metavar="SOURCE",
        help="A path, a glob, - for standard input, s3://BUCKET/PREFIX or kafka://HOST:PORT/TOPIC.",
        show_default=False,
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

_FLAGS = {
    "state": ("state.url", "DIR|URL", "Where snapshots are kept: a folder, s3://, gs:// or az://."),
    "listen": ("serve.listen", "HOST:PORT", "The address to serve on. Default: 127.0.0.1:8470."),
    "format": (
        "format.name",
        "NAME",
        "auto, a format's name, sequences, or an nginx or Apache format string.",
    ),
    "timeout": ("sessions.timeout", "DURATION", "The gap that ends a session. Default: 30m."),
    "models": ("models.enabled", "LIST", "The models to run. Default: markov,fuzzy,paths."),
    "clusters": ("models.clusters", "N|auto", "The number of clusters. Default: auto."),
    "from": ("source.start", "start|end|DURATION", "Where a new state begins to read. Default: start."),
    "goals": ("goals.paths", "LIST", "Pages that count as a conversion, such as /checkout/thanks."),
    "seed": ("models.seed", "N", "Fixes every random choice. Default: 0."),
    "snapshot-every": ("state.snapshot_every", "DURATION", "The time between snapshots. Default: 60s."),
    "sessions-out": (
        "export.sessions",
        "FILE",
        "Write labelled sessions: .jsonl, .csv, .parquet or kafka://.",
    ),
}
READING = ("format", "timeout", "from")
LEARNING = (*READING, "models", "clusters", "seed")
KEEPING = (*LEARNING, "goals", "state", "snapshot-every", "sessions-out")

DEFAULT_STATE = "clickflock-state"

Command = Callable[..., None]


def with_state(settings: "Settings", default: str = DEFAULT_STATE) -> "Settings":
    state = settings.state.model_copy(update={"url": settings.state.url or default})
    return settings.model_copy(update={"state": state})


def _parameter(name: str, kind: Any, flag: str, metavar: str, help: str) -> inspect.Parameter:
    option = Annotated[kind, Option(f"--{flag}", metavar=metavar, help=help, show_default=False)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)


def with_settings(*flags: str) -> Callable[[Command], Command]:
    """Give a command these flags, `--config` and `--set`, and pass it the result as `settings`."""
    names = {flag: f"{flag.replace('-', '_')}_flag" for flag in flags}
    added = [
        *(_parameter(name, str | None, flag, *_FLAGS[flag][1:]) for flag, name in names.items()),
        _parameter("config", Path | None, "config", "FILE.toml", "A file of settings."),
        _parameter("assignments", list[str] | None, "set", "SECTION.KEY=VALUE", "Any setting. Repeatable."),
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def configured(config: Path | None, assignments: list[str] | None, **values: Any) -> None:
            from clickflock.cli.messages import start_logging
            from clickflock.settings.loading import load_settings

            given = {_FLAGS[flag][0]: values.pop(name) for flag, name in names.items()}
            settings = load_settings(config, assignments or (), given)
            start_logging(settings.log)
            command(settings=settings, **values)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
        configured.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        configured.__annotations__ = {p.name: p.annotation for p in [*own, *added]}
        return configured

    return decorate
