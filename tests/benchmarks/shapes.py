"""Large combined logs of several shapes, made with NumPy and Polars.

The usual one has a page view and an asset in turn, 2% crawlers, sessions of 6.7 views on average from eight
kinds of visitor, 2,000 pages in 40 sections, and 200 agents.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tests.support.logs import START

_KINDS, _SECTIONS, _BLOCK = 8, 40, 1_000_000
_AGENT = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/134.0.{}.0 "
    "Safari/537.36"
)
_CRAWLER = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"


@dataclass(frozen=True)
class Shape:
    length: float = 6.7
    pages: int = 2000
    agents: int = 200
    lines_a_second: float = 100
    hot_share: float = 0
    identifiers: bool = False
    files: int = 1
    start: int = START


SHAPES = {
    "usual": Shape(),
    "most URLs distinct": Shape(pages=10**9),
    "an identifier in every URL": Shape(identifiers=True),
    "every visitor's agent distinct": Shape(agents=10**9, length=1.2),
    "one hot visitor": Shape(hot_share=0.9),
    "50,000 pages": Shape(pages=50_000),
    "sessions of 500 pages": Shape(length=500),
    "a line every five minutes": Shape(lines_a_second=1 / 300),
    "2,000 small files": Shape(files=2000),
}


def _letters(numbers):
    """Numbers spelled in letters, so that they are not folded as identifiers."""
    return numbers.cast(pl.String).str.replace_many(list("0123456789"), list("bacedifoku"))


def _views(shape, count, first_line, draw):
    lengths = draw.geometric(1 / shape.length, int(count / shape.length * 1.2) + 100)
    session = np.repeat(np.arange(len(lengths)), lengths)[:count]
    starts = np.cumsum(lengths) - lengths
    waited = np.cumsum(draw.exponential(20, len(session)))
    time = ((first_line + 2 * starts) / shape.lines_a_second)[session] + waited - waited[starts[session]]
    kind = draw.integers(_KINDS, size=len(lengths))[session]
    section = (kind * (_SECTIONS // _KINDS) + draw.geometric(0.4, len(session)) - 1) % _SECTIONS
    visitor = draw.integers(1 << 24, size=len(lengths))[session]
    visitor[draw.random(len(session)) < shape.hot_share] = 1
    per_section = shape.pages // _SECTIONS
    skew = 3 if shape.pages <= 2000 else 1
    return pl.DataFrame(
        {
            "time": (shape.start + time % 3e9).astype(np.int64),
            "visitor": visitor,
            "section": section,
            "page": (per_section * draw.random(len(session)) ** skew).astype(np.int64),
            "id": draw.integers(10**5, 10**9, len(session)),
        }
    )


def _lines(shape, views):
    visitor, c = pl.col("visitor"), pl.col
    page = pl.format("/{}-shop/item-{}", _letters(c("section")), _letters(c("page")))
    page = pl.format("{}/{}", page, c("id")) if shape.identifiers else page
    asset = pl.format("/static/img/{}.png", c("page") % 500)
    both = pl.concat([views.with_columns(path=page), views.with_columns(path=asset)])
    return both.sort("time", maintain_order=True).select(
        pl.format(
            '198.{}.{}.{} - - [{} +0000] "GET {} HTTP/1.1" 200 {} "https://www.example.com/" "{}"',
            *(visitor // 65536, visitor // 256 % 256, visitor % 256),
            pl.from_epoch("time").dt.strftime("%d/%b/%Y:%H:%M:%S"),
            "path",
            c("id") % 50_000,
            pl.when(visitor % 50 == 0)
            .then(pl.lit(_CRAWLER))
            .otherwise(pl.format(_AGENT, visitor % shape.agents)),
        )
    )


def blocks(shape, lines, seed=0):
    """About this many lines, in order, as frames of one column."""
    draw, later = np.random.default_rng(seed), None
    for first in range(0, lines, _BLOCK):
        views = _views(shape, min(_BLOCK, lines - first) // 2, first, draw)
        views = views if later is None else pl.concat([later, views])
        if first + _BLOCK < lines:
            is_due = pl.col("time") < shape.start + (first + _BLOCK) / shape.lines_a_second
            views, later = views.filter(is_due), views.filter(~is_due)
        yield _lines(shape, views)


def write_lines(frame, file):
    frame.write_csv(file, include_header=False, quote_style="never")


def write(shape, lines, folder, seed=0):
    """Write a log into a folder, and give the glob of its files."""
    folder.mkdir(parents=True, exist_ok=True)
    size = max(1, lines // shape.files)
    parts = (part for block in blocks(shape, lines, seed) for part in block.iter_slices(size))
    for number, part in enumerate(parts):
        with (folder / f"{number * (shape.files > 1):05}.log").open("ab") as file:
            write_lines(part, file)
    return str(folder / "*.log")
