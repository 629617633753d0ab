"""Joins the parts into which container runtimes cut long lines."""

import re
from dataclasses import dataclass, field

from clickflock.batches import MAX_LINE
from clickflock.formats.lines import DOCKER_PART

_CRI = re.compile(
    rb"(?P<head>\d{4}-\d\d-\d\dT[^ ]* (?P<pipe>stdout|stderr) )(?P<flag>[PF])[^ ]* ?(?P<text>.*)", re.DOTALL
)
_DOCKER = re.compile(rb'\{"log":"(?P<text>.*)(?P<tail>","stream":"(?P<pipe>stdout|stderr)".*)', re.DOTALL)


@dataclass(slots=True)
class Fragments:
    """The unfinished lines of one stream, by pipe, as standard error can land between a line's parts."""

    pending: dict[bytes, bytes] = field(default_factory=dict)

    def join(self, chunk: bytes) -> bytes:
        """The chunk with each cut line whole, in the place of its last part."""
        lines = (self._whole(line) for line in chunk.split(b"\n")[:-1])
        return b"".join(line + b"\n" for line in lines if line is not None)

    def _whole(self, line: bytes) -> bytes | None:
        if len(line) > MAX_LINE:
            return line
        if match := _CRI.match(line):
            head, tail, partial = match["head"] + b"F ", b"", match["flag"] == b"P"
        elif match := _DOCKER.match(line):
            head, tail = b'{"log":"', match["tail"]
            partial = len(match["text"]) >= DOCKER_PART and not match["text"].endswith(rb"\n")
        else:
            return line
        if not partial and match["pipe"] not in self.pending:
            return line
        # What is cut off here leaves the line too long still, so it is counted as that.
        text = (self.pending.pop(match["pipe"], b"") + match["text"])[: MAX_LINE + 1]
        if partial:
            self.pending[match["pipe"]] = text
            return None
        return head + text + tail
