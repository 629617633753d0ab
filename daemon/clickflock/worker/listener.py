"""The thread that reads the other workers' notices and the models, and asks where the log ends."""

import threading
import time
from collections.abc import Callable
from contextlib import closing

from clickflock.runner.feed import wall_time
from clickflock.shuffle.envelopes import Assembler
from clickflock.sources.kafka.client import Cluster, Consumer, Fetched, KafkaFault, OutOfRange, Partition
from clickflock.worker.inputs import Input
from clickflock.worker.role import Context

_LEAD = 0.2
"""The part of a beat by which it looks before each round."""
_PATIENCE, _RETRY = 0.02, 1.0
_EARLIER = 500
"""Notices that a new worker looks back over."""


class Listener:
    def __init__(self, cluster: Cluster, context: Context, inputs: Callable[[], list[Input]]) -> None:
        self._cluster, self._context, self._inputs = cluster, context, inputs
        self._notices = Partition(context.topics.notices, 0)
        self._models = Partition(context.topics.models, 0)
        self._assembler = Assembler(context.charter.id)
        self.fault: str | None = None
        self._crash: Exception | None = None
        self._informed, self._woken, self._stopping = (threading.Event() for _ in range(3))
        self._thread = threading.Thread(target=self._run, name="listener", daemon=True)
        self._thread.start()

    def is_informed(self, timeout: float) -> bool:
        """Whether the notices from before the start have been read."""
        return self._informed.wait(timeout)

    def wake(self) -> None:
        """Have it look now."""
        self._woken.set()

    def check(self) -> None:
        if self._crash:
            raise self._crash

    def close(self) -> None:
        self._stopping.set()
        self.wake()
        self._thread.join(_RETRY)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                # A question on the reader's connection would wait behind its fetch.
                with closing(self._cluster.consumer()) as reader, closing(self._cluster.consumer()) as asker:
                    self._catch_up(reader, asker)
                    self._listen(reader, asker)
            except (KafkaFault, OutOfRange) as error:
                self.fault = str(error) if isinstance(error, KafkaFault) else None
                self._stopping.wait(_RETRY)
            except Exception as error:
                self._crash = error
                return

    def _catch_up(self, reader: Consumer, asker: Consumer) -> None:
        held = asker.bounds([self._notices, self._models])
        notices, earlier = held[self._notices], held[self._notices].stop
        reader.assign(
            {self._notices: max(notices.start, earlier - _EARLIER), self._models: held[self._models].stop}
        )
        position, self.fault = notices.start, None
        while position < earlier and not self._stopping.is_set():
            for fetched in reader.poll(_PATIENCE):
                self._take(fetched, earlier=True)
                position = fetched.position if fetched.partition == self._notices else position
        self._informed.set()

    def _listen(self, reader: Consumer, asker: Consumer) -> None:
        while not self._stopping.is_set():
            self._woken.clear()
            self._survey(asker)
            due = time.monotonic() + self._context.beat.left(_LEAD)
            while time.monotonic() < due and (batches := reader.poll(_PATIENCE)):
                for fetched in batches:
                    self._take(fetched, earlier=False)
            self._woken.wait(due - time.monotonic())

    def _take(self, fetched: Fetched, earlier: bool) -> None:
        for record in fetched.values:
            if fetched.partition == self._notices:
                self._context.directory.hear(record, earlier)
            elif whole := self._assembler.take(record):
                self._context.shelf.receive(whole[1])

    def _survey(self, asker: Consumer) -> None:
        """Only the brokers' word shows that a partition is idle: an outage or a pause is quiet too."""
        if inputs := {role.partition: role for role in self._inputs()}:
            asked = wall_time()
            for partition, end in asker.ends(inputs).items():
                inputs[partition].ended_at(asked, end)
