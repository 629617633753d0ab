"""Default `replay`, with all three models, against DuckDB and GoAccess on the same combined log.

Each tool runs in a process of its own, held to one core (the rate is per CPU-second) or two (per second of
wall time), with the log in the page cache. Start-up is left out by first running on a small log in the same
process; the two then take turns, and the figure is the best of up to five. DuckDB only parses with
`read_csv`, keeps the page views and cuts sessions with window functions; its session count must agree with
ours. On the other shapes it also applies our crawler list, once for each distinct agent, and folds
identifiers. GoAccess writes its usual report for the first 200,000 lines.
"""

import itertools
import multiprocessing
import os
import resource
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tests.benchmarks.rows import row
from tests.benchmarks.shapes import SHAPES, write

# DuckDB needs minutes for the crawler list on more agents than this.
_LINES = {"usual": 5_000_000, "every visitor's agent distinct": 100_000}
_LONGEST = 50 * 365 * 86400
"""Seconds that a log may span, since dates after 2100 are refused."""
_QUERY = r"""
    WITH requests AS (
        SELECT client, agent, status, day, zone, split_part(request, ' ', 1) AS method,
               split_part(split_part(request, ' ', 2), '?', 1) AS path
        FROM read_csv($files, delim = ' ', quote = '"', escape = '\', header = false, auto_detect = false,
            columns = {{client: 'TEXT', ident: 'TEXT', name: 'TEXT', day: 'TEXT', zone: 'TEXT',
                request: 'TEXT', status: 'INTEGER', size: 'TEXT', referrer: 'TEXT', agent: 'TEXT'}})
    ), pages AS (
        SELECT * FROM requests
        WHERE method IN ('GET', 'POST') AND (status BETWEEN 200 AND 299 OR status = 304)
          AND NOT regexp_matches(path, '\.(css|js|png|jpg|gif|svg|ico|woff2)$')
    ), views AS (
        SELECT hash(client, agent) AS visitor, epoch(strptime(day, '[%d/%b/%Y:%H:%M:%S')) AS t, {page} AS page
        FROM pages WHERE {is_person}
    ), gaps AS (
        SELECT *, coalesce(t - lag(t) OVER (PARTITION BY visitor ORDER BY t) > 1800, true) AS first FROM views
    ), numbered AS (
        SELECT *, sum(first::INTEGER) OVER (PARTITION BY visitor ORDER BY t) AS number FROM gaps
    )
    SELECT count(*), sum(len(pages)) FROM (SELECT list(page) AS pages FROM numbered GROUP BY visitor, number)
"""
_BARE = {"page": "path", "is_person": "NOT contains(agent, 'bot')"}
_FULL = {
    "page": r"regexp_replace(path, '/([0-9]+|[0-9a-f-]{16,})(/|$)', '/:id\2', 'g')",
    "is_person": """agent NOT IN (SELECT unnest(list_filter(list(DISTINCT agent),
        lambda text: regexp_matches(text, $crawlers))) FROM pages)""",
}


def clickflock(files, cores, **sections):
    from clickflock.runner.runner import Runner
    from clickflock.settings import Settings

    with Runner([files], Settings(**sections), follow=False) as runner:
        runner.run()
        runner.finish()
    totals = runner.cutter.totals()
    return totals.sessions - totals.closed_by.get("page_limit", 0), totals.page_views


def duckdb(files, cores, full=False):
    import duckdb

    from clickflock.sessions.patterns import CRAWLER, agent_patterns

    values = {"files": files} | ({"crawlers": agent_patterns(True)[CRAWLER]} if full else {})
    with duckdb.connect(config={"threads": cores}) as database:
        database.execute("SET enable_progress_bar = false")
        return database.execute(_QUERY.format(**_FULL if full else _BARE), values).fetchone()


def _timed(tool, files, cores):
    """The seconds that a tool takes, and the sessions and page views that it finds."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
    clock = time.process_time if cores == 1 else time.perf_counter
    began = clock()
    counts = tool(files, cores)
    return clock() - began, counts


def against_duckdb(case, small, files, lines, cores=1, query=duckdb, patience=10):
    """More rounds are run until they have taken `patience` seconds."""
    tools, spawn = (clickflock, query), multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as first, ProcessPoolExecutor(1, spawn) as second:

        def in_turn(log):
            pairs = zip((first, second), tools, strict=True)
            (ours, found), (theirs, expected) = (
                pool.submit(_timed, t, log, cores).result() for pool, t in pairs
            )
            assert found == expected, (case, found, expected)
            return ours, theirs

        in_turn(small)
        rounds = [in_turn(files)]
        while len(rounds) < 5 and sum(map(sum, rounds)) < patience:
            rounds.append(in_turn(files))
    ours, theirs = map(min, zip(*rounds, strict=True))
    unit = "lines/CPU-s" if cores == 1 else "lines/s"
    return [row(case, lines / ours, unit), row(case, lines / theirs, unit, "DuckDB")]


def goaccess(case, log, folder):
    head = folder / "head.txt"
    with log.open("rb") as lines:
        head.write_bytes(b"".join(first := list(itertools.islice(lines, 200_000))))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = ["goaccess", head, "--log-format=COMBINED", "--no-progress", "-o", folder / "report.json"]
    subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
    return row(case, len(first) / seconds, "lines/CPU-s", "GoAccess")


def run(scale):
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = write(SHAPES["usual"], 20_000, folder / "small", seed=1)
        for shape_name, shape in SHAPES.items():
            lines = int(scale * _LINES.get(shape_name, 2_000_000))
            lines = min(lines, int(_LONGEST * shape.lines_a_second))
            files = write(shape, lines, folder / "large")
            if shape_name == "usual":
                rows += against_duckdb(
                    case := f"replay {lines:,} lines, one core", small, files, lines, patience=25
                )
                rows += (
                    [goaccess(case, folder / "large" / "00000.log", folder)]
                    if shutil.which("goaccess")
                    else []
                )
                rows += against_duckdb(
                    f"replay {lines:,} lines, two cores", small, files, lines, cores=2, patience=25
                )
            else:
                rows += against_duckdb(
                    f"replay {lines:,} lines: {shape_name}",
                    small,
                    files,
                    lines,
                    query=partial(duckdb, full=True),
                )
            shutil.rmtree(folder / "large")
    return rows
