"""Opens a stored state for reading, as the end of a replay would leave it."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from clickflock.batches import Sessions, State
from clickflock.errors import UserError
from clickflock.pipeline.cutter import Cutter
from clickflock.pipeline.modeller import Modeller
from clickflock.pipeline.totals import Totals, intake_totals, session_totals, summed
from clickflock.settings import Settings
from clickflock.shuffle.gatherer import Gatherer
from clickflock.shuffle.shard import Shard
from clickflock.state.charter import Charter, Kind, read_charter
from clickflock.state.snapshots import Snapshots


@dataclass(frozen=True)
class Stored:
    settings: Settings
    """Those that the state was made with, under any that the user gave now."""
    key: bytes
    cutter: Cutter
    """Knows how the log's pages are named. Of a group of workers, it has nothing else."""
    modeller: Modeller
    totals: Totals


def open_stored(given: Settings, needs_key: bool = False) -> Stored:
    """The newest snapshot, with its open sessions closed and learned. Nothing is written."""
    with closing(Snapshots(given.state, write=False)) as snapshots:
        charter = read_charter(snapshots.store)
        state = next(_parts(given, charter, "learner")) if charter else snapshots.load()
        if state is None:
            raise UserError(
                f"there is no snapshot in {snapshots.store.url};"
                " pass --state with the folder or URL that `run` or `replay` saved to"
            )
        key = snapshots.visitor_key(given.secret("visitor_key")) if needs_key else bytes(16)
    made_with = Settings(**state["settings"])
    cutter, modeller = Cutter(made_with, key), Modeller(made_with)
    if charter:
        modeller.restore(state["stage"]["modeller"])
        rest, cut = _finish_shards(given, made_with, charter, state["stage"]["gatherer"])
        modeller.learn(rest)
        totals = summed([cut, _read_inputs(given, charter, cutter)])
    else:
        cutter.restore(state["cutter"])
        modeller.restore(state["modeller"])
        for sessions in cutter.finish():
            modeller.learn(sessions)
        totals = cutter.totals()
    modeller.finish()
    return Stored(given.over(state["settings"]), key, cutter, modeller, totals)


def _parts(given: Settings, charter: Charter, kind: Kind) -> Iterator[State | None]:
    prefixes = charter.prefixes(Snapshots(given.state, write=False).store, kind)
    return (Snapshots(given.state, False, prefix).load() for prefix in prefixes)


def _read_inputs(given: Settings, charter: Charter, cutter: Cutter) -> Totals:
    totals = []
    for state in filter(None, _parts(given, charter, "input")):
        cutter.intake.restore(state["stage"]["intake"])
        totals.append(intake_totals(cutter.intake))
    return summed(totals)


def _finish_shards(
    given: Settings, made_with: Settings, charter: Charter, gathered: State
) -> tuple[Sessions, Totals]:
    """The sessions that the learner has not had, but for any that were on their way to it in Kafka."""
    gatherer, totals = Gatherer(charter.id, charter.shards), []
    gatherer.restore(gathered)
    for number, state in enumerate(_parts(given, charter, "shard")):
        if state:
            shard = Shard(made_with, charter.id)
            shard.restore(state["stage"])
            gatherer.hold(shard.finish()[max(gatherer.inbox.next.get(number, 0) - shard.sent, 0) :])
            totals.append(session_totals(shard.sessionizer))
    return gatherer.release(everything=True) or Sessions.of([]), summed(totals)
