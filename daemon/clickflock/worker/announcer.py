"""Sends this worker's notices."""

import time

import structlog

from clickflock.worker.notices import Notice, seal_of
from clickflock.worker.role import Context
from clickflock.worker.roles import Roles

_LEAST_GAP = 0.9
"""Seconds between notices, unless the roles or the shelf change."""


class Announcer:
    def __init__(self, context: Context, roles: Roles) -> None:
        self._context, self._roles = context, roles
        self._outline: object = None
        self._due = 0.0
        self._warned: set[str] = set()

    def announce(self, faults: list[str | None], leaving: bool = False) -> None:
        """Send a notice if one is due. Raises KafkaFault."""
        context, held = self._context, self._roles.held.values()
        outline = [role.sender for role in held], context.shelf.stamps.keys(), leaving
        if outline == self._outline and time.monotonic() < self._due:
            return
        self._outline, self._due = outline, time.monotonic() + _LEAST_GAP
        own = context.directory.own
        notice = Notice(
            **dict(own) | {"sent": time.time(), "leaving": leaving},
            seal=seal_of(own.url, context.key),
            reports=[role.report() for role in held],
            stamps=context.shelf.stamps,
            faults=[fault for fault in (*faults, *self._roles.faults.values()) if fault],
        )
        context.directory.note(notice)
        context.outbox.send(context.topics.notices, 0, [notice.model_dump_json().encode()])
        self._warn(notice)

    def _warn(self, notice: Notice) -> None:
        warnings = {warning for report in notice.reports for warning in report.totals.warnings}
        for warning in warnings - self._warned:
            structlog.get_logger().warning(warning)
        self._warned |= warnings
