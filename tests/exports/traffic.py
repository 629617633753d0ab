"""Made-up labelled sessions, the records that they should give, and readers of each kind of export."""

import csv
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import duckdb
import numpy as np

from clickflock.batches import CLOSINGS, ROBOTS, Sessions, session_id, visitor_id
from clickflock.exports.opening import open_export
from clickflock.settings import Settings

MODELS = ("markov", "fuzzy", "paths")
PAGES = ["/", "/a", "/café/日本", '/q"uo\\te', "/com,ma;=1+1", "/new\nline\r\t\x00\u2028", "=cmd()", "/😀"]


def labelled(seed, count=50, pages=PAGES, hosts=("example.org", "search.example"), longest=8):
    """What the models hand to an export. Each seed has a book and names of its own."""
    rng = np.random.default_rng(seed)
    sessions = Sessions.of(
        [rng.choice(np.array(pages, object), rng.integers(1, longest)) for _ in range(count)]
    )
    rows = sessions.rows
    rows["visitor"] = rng.integers(-(1 << 63), 1 << 63, count)
    rows["start"] = rng.integers(1, 1_800_000_000, count) * 1000 + rng.choice([0, 7, 250], count)
    rows["end"] = rows["start"] + rng.integers(0, 100_000, count)
    rows["tag"] = rng.choice([0, 0, 3], count)
    rows["referrer"] = rng.choice([0, *sessions.book.add(hosts)], count)
    rows["errors"] = rng.integers(0, 3, count)
    rows["robot"] = rng.integers(0, len(ROBOTS), count)
    rows["closing"] = rng.integers(0, len(CLOSINGS), count)
    names = [f"/{seed}/", "Help; pages", "@other"]
    return SimpleNamespace(
        sessions=sessions,
        categories=rng.integers(0, len(names), len(sessions.pages), np.uint8),
        published=SimpleNamespace(categories=SimpleNamespace(names=names), models=MODELS),
        labels={name: rng.integers(-1, 5, count) for name in MODELS}.get,
    )


def expected(*batches, models=MODELS):
    return [_record(batch, i, models) for batch in batches for i in range(len(batch.sessions))]


def _record(batch, i, models):
    sessions, row = batch.sessions, batch.sessions.rows[i]
    views = slice(*sessions.offsets[i : i + 2])
    start, end = (
        _text(datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=int(row[key]))) if row["end"] else None
        for key in ("start", "end")
    )
    return {
        "id": session_id(int(row["visitor"]), int(row["start"]), int(row["tag"])),
        "visitor": visitor_id(int(row["visitor"])),
        "start": start,
        "end": end,
        "page_views": views.stop - views.start,
        "pages": sessions.book.texts(sessions.pages[views]),
        "categories": [batch.published.categories.names[code] for code in batch.categories[views]],
        "clusters": {name: None if batch.labels(name)[i] < 0 else batch.labels(name)[i] for name in models},
        "errors": row["errors"],
        "robot": ROBOTS[row["robot"]],
        "referrer": sessions.book[row["referrer"]] if row["referrer"] else None,
        "closed_by": CLOSINGS[row["closing"]],
    }


def _text(time):
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def opened(target, state=None, follow=False, url="some-state", models=MODELS, **settings):
    sections = {"export": {"sessions": str(target)}, "state": {"url": url}, "models": {"enabled": models}}
    return open_export(Settings(**sections, **settings), follow, state)


def read(path):
    """The records of an export, by readers that share no code with its writer."""
    path = Path(path)
    if path.suffix == ".parquet":
        return _read_parquet(sorted(path.glob("*.parquet")) if path.is_dir() else [path])
    with path.open(newline="" if path.suffix == ".csv" else "\n", encoding="utf-8") as file:
        return (
            [*map(_from_cells, csv.DictReader(file))] if path.suffix == ".csv" else [*map(json.loads, file)]
        )


def _from_cells(cells):
    typed = ("page_views", "errors", "pages", "categories")
    record = {key: json.loads(cell) if key in typed else cell or None for key, cell in cells.items()}
    labels = {key.split(".")[1]: record.pop(key) for key in cells if key.startswith("clusters.")}
    return {**record, "clusters": {name: label and int(label) for name, label in labels.items()}}


def _read_parquet(paths):
    if not paths:
        return []
    times = ", ".join(
        f"""strftime(epoch_ms(epoch_ms("{key}")), '%Y-%m-%dT%H:%M:%S.%gZ') AS "{key}" """
        for key in ("start", "end")
    )
    with duckdb.connect() as connection:
        found = connection.execute(f"SELECT * REPLACE ({times}) FROM read_parquet(?)", [[*map(str, paths)]])
        return [
            dict(zip([key for key, *_ in found.description], row, strict=True)) for row in found.fetchall()
        ]
