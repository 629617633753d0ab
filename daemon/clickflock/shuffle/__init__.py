"""The pipeline, cut in three so that many processes can share it. Like its stages, these do no I/O.

    Chunk ─ Splitter ─> messages of hits ─ Shard ─> messages of sessions ─ Gatherer ─> Sessions

    Splitter   one for each partition of the log: an Intake, whose hits it deals out by visitor
    Shard      one for each part of the visitors: a Sessionizer, fed from every splitter
    Gatherer   one in all: merges the shards' closed sessions by time

A sender numbers what it sends. Restored from a snapshot, it sends the same again under the same numbers,
and the receiver's Inbox drops what it has had. For that, a shard's output must follow from its messages
alone, so it reads no clock: wall time reaches it in the splitters' messages.
"""
