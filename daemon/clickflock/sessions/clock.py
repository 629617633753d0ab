"""Each stream's event time: a clock that follows its hits, but not a few that are stamped wrongly."""

import numpy as np

from clickflock.batches import HIT, State, join_records
from clickflock.compiled import Ints, Records, kernel
from clickflock.settings.sessions import SessionSettings

DAY = 86_400_000
_HITS_FOR_A_GAP = 16
"""Hits in a row that move the clock ahead by more than the lateness."""
_HITS_FOR_A_LEAP = 128
"""Hits in a row that move it ahead by more than a day, or back."""
CLOCK, NEWEST, RUN, RUN_TIME, HITS = range(5)


class Clocks:
    def __init__(self, settings: SessionSettings) -> None:
        self._lateness, self._timeout = round(settings.lateness * 1000), round(settings.timeout * 1000)
        self._streams: dict[int, Ints] = {}
        self.starting: dict[int, Records] = {}
        """The first hits of each stream whose start is not known yet."""
        self.late = 0
        self.newest = 0
        """The latest plausible time seen. It may be a gap ahead of the clock that closes sessions."""
        self._clock = 0

    def stamp(self, stream: int, hits: Records, more: bool, wall: int = 0) -> Records:
        """Fill in `stream`, `clock` and `ordinal`.

        A new stream's first hits are kept back until there are enough to tell when it starts. `wall` is
        the time now if the log is live, and vouches for a hit that agrees with it.
        """
        if stream not in self._streams:
            hits = join_records([self.starting.pop(stream, hits[:0]), hits])
            if more and len(hits) < _HITS_FOR_A_LEAP:
                self.starting[stream] = hits
                return hits[:0]
            if len(hits) == 0:
                return hits
            self._streams[stream] = self._start(hits["time"][:_HITS_FOR_A_LEAP], wall)
        if len(hits):
            dial = self._streams[stream]
            before = int(dial[CLOCK])
            self.late += _stamp(hits, stream, dial, self._lateness, self._timeout, wall)
            if dial[CLOCK] < before or dial[NEWEST] > self.newest:
                self._clock, self.newest = int(dial[CLOCK]), int(dial[NEWEST])
        return hits

    def _start(self, times: Ints, wall: int) -> Ints:
        usual = np.sort(times)[(len(times) - 1) // 2]
        start = int(times[times >= usual - DAY].min())
        if wall:
            start = min(start, wall, self._clock or wall)
        return np.array([start, start, 0, 0, 0], np.int64)

    def quiet_time(self, wall: int) -> int:
        """The event time of a log that has gone quiet, which confirms a gap unless it ends in the future."""
        return self.newest if self.newest <= wall + self._lateness else self._clock

    def retire(self, stream: int) -> None:
        self._streams.pop(stream, None)

    def state(self) -> State:
        return {
            "streams": np.array([[stream, *dial] for stream, dial in self._streams.items()], np.int64),
            "starting": {str(stream): hits for stream, hits in self.starting.items()},
            "totals": [self.late, self.newest, self._clock],
        }

    def restore(self, state: State) -> None:
        self._streams = {int(row[0]): np.array(row[1:]) for row in state["streams"]}
        self.starting = {int(stream): np.array(hits, HIT) for stream, hits in state["starting"].items()}
        self.late, self.newest, self._clock = state["totals"]


@kernel
def _stamp(hits: Records, stream: int, dial: Ints, lateness: int, timeout: int, wall: int) -> int:
    """Returns the number of late hits. dial[RUN] counts hits in a row far ahead or, below 0, far behind."""
    clock, newest, run, run_time, late = dial[CLOCK], dial[NEWEST], dial[RUN], dial[RUN_TIME], 0
    for i in range(len(hits)):
        time = hits[i]["time"]
        if time > clock + max(lateness, 60_000) and abs(time - wall) > lateness:
            run, run_time = (run + 1, min(run_time, time)) if run > 0 else (1, time)
            if run >= (_HITS_FOR_A_LEAP if run_time > clock + DAY else _HITS_FOR_A_GAP):
                clock, run = run_time, 0
        elif time < clock - lateness - timeout:
            run, run_time = (run - 1, min(run_time, time)) if run < 0 else (-1, time)
            if -run >= _HITS_FOR_A_LEAP:
                clock, newest, run = run_time, run_time, 0
        else:
            clock, run = max(clock, time), 0
        newest = max(newest, time if time <= clock + DAY else clock)
        late += time < clock - lateness
        hits[i]["clock"], hits[i]["stream"], hits[i]["ordinal"] = clock, stream, dial[HITS] + i
    dial[CLOCK], dial[NEWEST], dial[RUN], dial[RUN_TIME] = clock, newest, run, run_time
    dial[HITS] += len(hits)
    return late
