"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import os
import sys

import typer

from clickflock.cli import categories, demo, parse, replay, report, run, score, snapshots, sweep, worker
from clickflock.cli.terminal import printable
from clickflock.errors import UserError

app = typer.Typer(
    help="Finds the kinds of visit in a web site's access log, and keeps them current.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
for command in (
    demo.demo,
    run.run,
    worker.worker,
    replay.replay,
    score.score,
    sweep.sweep,
    report.report,
    snapshots.snapshots,
    parse.parse,
    categories.categories,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("clickflock", version("clickflock"))
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    pass


def _trim_start_and_exit() -> None:
    # Nothing here gains from BLAS threads, which cost start-up time and spin when idle.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Nor from SciPy, which Numba loads if it is installed.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
    # Searching the imported modules for garbage, as they load and again at exit, is a fifth of a short run.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)


def main() -> None:
    _trim_start_and_exit()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="clickflock")
    except UserError as error:
        lines = (printable(line) for line in str(error).split("\n"))
        print("clickflock:", "\n".join(lines), file=sys.stderr)
        sys.exit(1)
