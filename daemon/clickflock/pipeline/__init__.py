"""The stages, joined. None does I/O or reads a clock, and each hands over its whole state.

    Chunk ─ Intake ─> hits ─ Sessionizer ─> closed Sessions ─ Modeller ─> Labelled sessions, Published models

    Intake        parse, clean, stamp with the stream's clock
    Sessionizer   merge the streams by clock, gather each visitor's hits, close by timeout
    Modeller      site map, the model families, and what is known about each cluster

A Cutter is the first two. It runs on the thread that reads, and the Modeller on another.
"""
