"""The status of the whole group, from its notices."""

from clickflock.pipeline.totals import Totals, summed
from clickflock.serve.status import Share, SnapshotStatus, Status, WorkerStatus, summary_of
from clickflock.sources.contract import SourceHealth
from clickflock.worker.notices import Notice, Report
from clickflock.worker.role import Context


def group_status(context: Context, brokers: str, own: Totals) -> Status:
    directory = context.directory
    workers = directory.workers()
    reports = {kind: list(directory.reports(kind).values()) for kind in context.topics.kinds.values()}
    every = [report for some in reports.values() for report in some]
    faults = [*(fault for notice in workers.values() for fault in notice.faults)]
    faults += [fault for report in every for fault in (report.snapshot.fault, *report.faults) if fault]
    outage = next((fault for fault in faults if fault.startswith("Kafka at")), None)
    current = sum(report.caught_up for report in reports["shard"])
    shares = {id: _share(notice) for id, notice in workers.items()}
    me = directory.own
    share = shares.pop(me.id, Share(id=me.id, url=me.url, inputs=[], shards=[], learner=False))
    return Status(
        **dict(summary_of(summed(report.totals for report in every), context.shelf.published)),
        caught_up=current == context.charter.shards and "published" in context.shelf.stamps,
        event_time=min((report.clock for report in reports["shard"]), default=0) / 1000 or None,
        sources=[
            _health(f"kafka://{brokers}/{topic}", reports[kind], outage)
            for topic, kind in context.topics.kinds.items()
        ],
        snapshot=_stalest([report.snapshot for report in every]),
        faults=list(dict.fromkeys(faults)),
        worker=WorkerStatus(**dict(share), own=own, workers=len(shares) + 1, others=list(shares.values())),
    )


def _share(notice: Notice) -> Share:
    def numbers(kind: str) -> list[int]:
        return sorted(report.number for report in notice.reports if report.kind == kind)

    inputs, shards, learner = numbers("input"), numbers("shard"), bool(numbers("learner"))
    return Share(id=notice.id, url=notice.url, inputs=inputs, shards=shards, learner=learner)


def _health(name: str, reports: list[Report], fault: str | None) -> SourceHealth:
    lag, lost = sum(report.lag for report in reports), sum(report.lost for report in reports)
    return SourceHealth(name, lag, "records", fault, lost)


def _stalest(snapshots: list[SnapshotStatus]) -> SnapshotStatus | None:
    if not snapshots:
        return None
    return SnapshotStatus(
        age_seconds=max(snapshot.age_seconds for snapshot in snapshots),
        failures=sum(snapshot.failures for snapshot in snapshots),
        fault=next((snapshot.fault for snapshot in snapshots if snapshot.fault), None),
    )
