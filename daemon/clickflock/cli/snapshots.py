"""`clickflock snapshots`."""

import json
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from clickflock.cli.options import Json, with_settings, with_state
from clickflock.cli.terminal import print_table
from clickflock.errors import UserError

if TYPE_CHECKING:
    from clickflock.settings import Settings
    from clickflock.state.inspection import Inspection

Number = Annotated[int | None, Argument(help="A snapshot to show in detail.", show_default=False)]
_TOTALS = ("lines", "sessions", "open_sessions")


@with_settings("state")
def snapshots(settings: "Settings", number: Number = None, as_json: Json = False) -> None:
    """List and verify snapshots, or show what one holds. Safe beside a running daemon."""
    from clickflock.state.charter import read_charter
    from clickflock.state.inspection import inspect
    from clickflock.state.snapshots import Snapshots

    state = with_state(settings).state
    root = Snapshots(state, write=False)
    charter, found = read_charter(root.store), []
    for part in charter.prefixes(root.store, "input", "shard", "learner") if charter else [""]:
        stored = Snapshots(state, False, part)
        chosen = [item for item in stored.listing().items() if number in (None, item[0])]
        found += [
            one.model_copy(update={"role": part or None})
            for item in chosen
            if (one := inspect(stored, *item))
        ]
    if not found:
        which, step = ("", "check --state") if number is None else (f" {number}", "leave it out for a list")
        raise UserError(f"there is no snapshot{which} in {root.store.url}; {step}")
    if as_json:
        described = [inspection.model_dump(mode="json") for inspection in found]
        print(json.dumps(described if number is None or charter else described[0], indent=2))
        return
    columns = (">number", "stored (UTC)", ">bytes", ">lines", ">sessions", ">open", "condition")
    print_table(f"Snapshots in {root.store.url}", columns, map(_row, found))
    for inspection in found if number is not None else ():
        _print_details(inspection)


def _row(found: "Inspection") -> list[str]:
    totals = (f"{found.summary[key]:,}" if key in found.summary else "" for key in _TOTALS)
    condition = f"damaged: {found.damage}" if found.damage else "sound"
    number = f"{found.role} {found.number}" if found.role else str(found.number)
    return [number, f"{found.stored:%Y-%m-%d %H:%M:%S}", f"{found.size:,}", *totals, condition]


def _print_details(found: "Inspection") -> None:
    facts = {"format": found.format, "release": found.release, **found.summary}
    print_table(
        f"Summary of {found.role}" if found.role else "Summary",
        ("key", "value"),
        [(key, json.dumps(value)) for key, value in facts.items()],
    )
    print_table("Arrays", ("part", ">bytes"), [(part, f"{size:,}") for part, size in found.parts.items()])
