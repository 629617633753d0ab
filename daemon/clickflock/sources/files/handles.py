"""A bounded number of open files."""

import os
import resource
from collections import OrderedDict

from clickflock.sources.files.logfile import LogFile
from clickflock.sources.files.logs import Log

_MOST = 256


class Handles:
    """The files that were used last. That of a log which has lost its name is closed only on request."""

    def __init__(self) -> None:
        allowed = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self._most = min(_MOST, allowed // 4) if allowed > 0 else _MOST
        self._files: OrderedDict[Log, LogFile] = OrderedDict()

    def __contains__(self, log: Log) -> bool:
        return log in self._files

    def logs(self) -> list[Log]:
        return list(self._files)

    def open(self, log: Log) -> LogFile:
        if log not in self._files:
            self.keep(log, LogFile.open(log.path, log.stamp))
        self._files.move_to_end(log)
        return self._files[log]

    def another(self, log: Log) -> LogFile:
        """A second reader of a log's file, for the caller to close."""
        if log in self._files:
            return LogFile(os.dup(self._files[log].descriptor))
        return LogFile.open(log.path, log.stamp)

    def keep(self, log: Log, file: LogFile) -> None:
        self.close(log)
        if len(self._files) >= self._most:
            self.close(next((old for old in self._files if old.listed), next(iter(self._files))))
        self._files[log] = file

    def close(self, log: Log) -> None:
        if file := self._files.pop(log, None):
            file.close()
