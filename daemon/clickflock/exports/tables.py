"""A batch as a table of `SessionRecord`s, and such tables as Parquet.

Polars gives the strings in a list no dictionary in Parquet, which doubles the time and the size. So pages
and categories reach it as codes, and the file is marked as holding plain strings, which it does.
"""

import io
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from clickflock.batches import CLOSINGS, ROBOTS
from clickflock.book import Book
from clickflock.compiled import Ints
from clickflock.compiled.tables import table_of, values_of
from clickflock.exports import texts
from clickflock.exports.batch import Batch

_LISTS = pl.col("pages", "categories")
_PLAIN = _LISTS.cast(pl.List(pl.String))
_SCHEMA = "ARROW:schema"
_FINAL: dict[str, Any] = {"compression_level": 1}
_INTERIM: dict[str, Any] = {"compression": "uncompressed", "statistics": False}
_MOST_CODES = 250_000
"""Different pages that a joined table may give codes to, since it holds them all in memory."""


def table(batch: Batch) -> pl.LazyFrame:
    """One row for each session."""
    sessions, rows = batch.sessions, batch.sessions.rows
    numbers = pl.DataFrame({name: rows[name] for name in ("start", "end", "tag", "errors")})
    visitor = pl.lit(pl.Series(texts.hexadecimal(rows["visitor"]).data.view("S16")).cast(pl.String))
    tag = pl.when(pl.col("tag") != 0).then("tag")
    clusters = [
        pl.when(pl.lit(ids >= 0)).then(pl.lit(ids)).alias(name) for name, ids in batch.clusters.items()
    ]
    pages, categories = _paths(batch)
    hosts, places = _texts(rows["referrer"], sessions.book)
    return numbers.select(
        id=pl.concat_str(visitor, "start", tag, separator="-", ignore_nulls=True),
        visitor=visitor,
        start=_time("start"),
        end=_time("end"),
        page_views=sessions.lengths,
        pages=pages,
        categories=categories,
        clusters=pl.struct(clusters),
        errors=pl.col("errors").cast(pl.Int64),
        robot=pl.Series(ROBOTS, dtype=pl.String).gather(rows["robot"]),
        referrer=hosts.gather(places),
        closed_by=pl.Series(CLOSINGS).gather(rows["closing"]),
    ).lazy()


def concatenated(tables: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
    """A model that some of the tables lack has nulls there."""
    if len(tables) == 1:
        return tables[0]
    rows = pl.concat([rows.with_columns(_PLAIN) for rows in tables], how="vertical_relaxed")
    pages = rows.select(pl.col("pages").explode().approx_n_unique()).collect(engine="streaming").item()
    return rows.with_columns(_LISTS.cast(pl.List(_codes()))) if pages <= _MOST_CODES else rows


def write_parquet(rows: pl.LazyFrame, file: BinaryIO, metadata: dict[str, str], compress: bool) -> None:
    pl.DataFrame(schema=rows.with_columns(_PLAIN).collect_schema()).write_parquet(plain := io.BytesIO())
    schema = pl.read_parquet_metadata(io.BytesIO(plain.getvalue()))[_SCHEMA]
    packing = _FINAL if compress else _INTERIM
    rows.sink_parquet(file, metadata={**metadata, _SCHEMA: schema}, **packing)


def _codes() -> pl.Categorical:
    """With a dictionary of its own. The shared one would only ever grow."""
    return pl.Categorical(pl.Categories.random())


def _paths(batch: Batch) -> tuple[pl.Series, pl.Series]:
    """Each session's list of pages, and of categories."""
    sessions = batch.sessions
    pages, places = _texts(sessions.pages, sessions.book)
    views = pl.DataFrame(
        {
            "session": pl.Series(np.repeat(np.arange(len(sessions), dtype=np.uint32), sessions.lengths)),
            "pages": pages.cast(_codes()).gather(places),
            "categories": pl.Series(batch.names, dtype=_codes()).gather(batch.categories),
        }
    )
    lists = views.set_sorted("session").group_by("session", maintain_order=True).agg(pl.all())
    return lists["pages"], lists["categories"]


def _texts(keys: Ints, book: Book) -> tuple[pl.Series, Ints]:
    """The different texts, and each key's place among them. Key 0 has null."""
    distinct = pl.Series(keys).unique().to_numpy(writable=True)
    places = values_of(table_of(distinct, np.arange(len(distinct))), keys, len(distinct))
    return pl.Series([*book.texts(distinct), None], dtype=pl.String), places


def _time(column: str) -> pl.Expr:
    return pl.when(pl.col("end") != 0).then(pl.col(column)).cast(pl.Datetime("ms", "UTC"))
