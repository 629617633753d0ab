"""Takes each sender's numbered items once, however often they are sent."""

from typing import NamedTuple

import structlog

from clickflock.batches import State
from clickflock.shuffle.envelopes import Assembler


class Delivery(NamedTuple):
    sender: int
    message: State
    first: int
    """The number of its first item that is not a repeat."""


class Inbox:
    """A message covers the items from its `first` to its `stop`, and perhaps none.

    Its `settled` is where the sender's last stored snapshot stands: nothing before that will come again.
    """

    def __init__(self, charter: int, unit: str) -> None:
        self._assembler, self._unit = Assembler(charter), unit
        self.next: dict[int, int] = {}
        """For each sender, the number of the item that is due."""

    def take(self, record: bytes | None) -> Delivery | None:
        if not (whole := self._assembler.take(record)):
            return None
        sender, message = whole
        due = self.next.get(sender, 0)
        if message["first"] > due:
            if message["settled"] <= due:
                return None  # the brokers did not take an earlier one, so the sender will go back
            gap = {self._unit: message["first"] - due}
            structlog.get_logger().error("messages between workers expired unread", sender=sender, **gap)
        elif message["stop"] < due:
            return None
        self.next[sender] = message["stop"]
        return Delivery(sender, message, max(due, message["first"]))

    def state(self) -> State:
        return {"assembler": self._assembler.state(), "next": list(self.next.items())}

    def restore(self, state: State) -> None:
        self._assembler.restore(state["assembler"])
        self.next = dict(state["next"])
