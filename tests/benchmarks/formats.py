"""The parser on every known format, and whole replays of JSON logs against DuckDB.

The same simulated requests are written in each format. The parser reads them from memory in chunks of
1 MB; the figure is the best of 30 passes, taken in turns, in megabytes a CPU-second and as a share of the
combined format's.

Hostile lines repeat one token inside a field, at two lengths: equal rates mean linear time.

For JSON, the default replay (three models) and DuckDB are timed on one core as in the replay benchmark.
DuckDB reads the same file with `read_json` and given columns, keeps the page views, and cuts sessions with
window functions. Its counts of sessions and page views must equal ours.
"""

import tempfile
from functools import partial
from pathlib import Path

from clickflock.formats.parser import Parser
from clickflock.settings import Settings
from tests.benchmarks.clocks import cpu_seconds
from tests.benchmarks.replay import against_duckdb
from tests.benchmarks.rows import row
from tests.formats.fuzz import hostile_lines, started
from tests.support import log_lines
from tests.support.parsing import chunk

SELECTS = {
    "nginx-json": """
        SELECT epoch(time_iso8601) AS t, remote_addr AS client, http_user_agent AS agent,
               request_method AS method, request_uri AS target, status
        FROM read_json($1, format = 'newline_delimited', columns = {
            time_iso8601: 'TIMESTAMP', remote_addr: 'VARCHAR', http_user_agent: 'VARCHAR',
            request_method: 'VARCHAR', request_uri: 'VARCHAR', status: 'INTEGER'})""",
    "caddy": """
        SELECT ts AS t, request.remote_ip AS client, request.headers."User-Agent"[1] AS agent,
               request.method AS method, request.uri AS target, status
        FROM read_json($1, format = 'newline_delimited', columns = {ts: 'DOUBLE', status: 'INTEGER', request:
            'STRUCT(remote_ip VARCHAR, method VARCHAR, uri VARCHAR, headers STRUCT("User-Agent" VARCHAR[]))'
        })""",
}
SESSIONIZE = """
    WITH views AS (
        SELECT t, hash(client, agent) AS visitor, split_part(target, '?', 1) AS path FROM ({})
        WHERE method = 'GET' AND (status BETWEEN 200 AND 299 OR status = 304) AND NOT suffix(path, '.css')
    ), gaps AS (
        SELECT *, coalesce(t - lag(t) OVER (PARTITION BY visitor ORDER BY t) > 1800, true) AS first FROM views
    ), numbered AS (
        SELECT *, sum(first::INTEGER) OVER (PARTITION BY visitor ORDER BY t) AS number FROM gaps
    )
    SELECT count(*), sum(len(pages)) FROM (SELECT list(path) AS pages FROM numbered GROUP BY visitor, number)
"""


def chunks(text):
    start = 0
    while start < len(text):
        stop = text.rindex(b"\n", start, start + (1 << 20)) + 1
        yield chunk(text[start:stop])
        start = stop


def megabytes_a_second(parser, text):
    pieces = list(chunks(text))
    best = min(sum(cpu_seconds(parser.parse, piece) for piece in pieces) for _ in range(5))
    return len(text) / best / 1e6


def duckdb(file, cores, name):
    import duckdb

    with duckdb.connect(config={"threads": cores}) as database:
        database.execute("SET enable_progress_bar = false")
        return database.execute(SESSIONIZE.format(SELECTS[name]), [file]).fetchone()


def parsing(count):
    hits = list(log_lines.hits(count))
    logs = {name: (Parser(Settings()), log_lines.log(name, hits)) for name in log_lines.WRITERS}
    rounds = [{name: megabytes_a_second(*log) for name, log in logs.items()} for _ in range(6)]
    rates = {name: max(found[name] for found in rounds) for name in logs}
    for name, rate in rates.items():
        yield row(f"parse {name}", rate, "MB/s")
        yield row(f"parse {name}, against combined", 100 * rate / rates["combined"], "%")
    for size in (6000, 60_000):
        rate = megabytes_a_second(started({}), b"".join(hostile_lines(size)))
        yield row(f"parse hostile lines of {size:,} bytes", rate, "MB/s")


def json_replay(name, count, folder):
    small, large = folder / "small.log", folder / "large.log"
    small.write_bytes(log_lines.log(name, log_lines.hits(20_000)))
    with large.open("w") as file:
        file.writelines(log_lines.WRITERS[name](hit) + "\n" for hit in log_lines.hits(count))
    return against_duckdb(f"replay {name}", str(small), str(large), count, query=partial(duckdb, name=name))


def run(scale: float) -> list[dict]:
    rows = list(parsing(int(50_000 * scale)))
    with tempfile.TemporaryDirectory() as folder:
        for name in SELECTS:
            rows += json_replay(name, int(2_000_000 * scale), Path(folder))
    return rows
