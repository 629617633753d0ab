"""Opens a stored state for reading, as the end of a replay would leave it."""

from contextlib import closing
from dataclasses import dataclass

from clickflock.errors import UserError
from clickflock.pipeline.cutter import Cutter
from clickflock.pipeline.modeller import Modeller
from clickflock.settings import Settings
from clickflock.state.snapshots import Snapshots


@dataclass(frozen=True)
class Stored:
    settings: Settings
    """Those that the state was made with, under any that the user gave now."""
    key: bytes
    cutter: Cutter
    modeller: Modeller


def open_stored(given: Settings, needs_key: bool = False) -> Stored:
    """The newest snapshot, with its open sessions closed and learned. Nothing is written."""
    if given.state.url is None:
        raise UserError("pass --state with the folder or URL that `run` or `replay` saved to")
    with closing(Snapshots(given.state, write=False)) as snapshots:
        state = snapshots.load()
        if state is None:
            raise UserError(
                f"there is no snapshot in {snapshots.store.url}; check --state, or replay a log into it"
            )
        key = snapshots.visitor_key(given.secret("visitor_key")) if needs_key else bytes(16)
    made_with = Settings(**state["settings"])
    cutter, modeller = Cutter(made_with, key), Modeller(made_with)
    cutter.restore(state["cutter"])
    modeller.restore(state["modeller"])
    for sessions in cutter.finish():
        modeller.learn(sessions)
    modeller.finish()
    return Stored(given.over(state["settings"]), key, cutter, modeller)
