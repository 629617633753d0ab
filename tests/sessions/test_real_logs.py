import gzip
import re
from datetime import datetime

import pytest

from clickflock.runner.feed import new_cutter, read_sessions
from clickflock.runner.requests import read_requests
from clickflock.settings import Settings
from tests.sessions.test_windows import naive, outline
from tests.support.logs import START, records
from tests.support.needs import LOGS, data

_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_LINE = re.compile(
    rf'(\S+) .*?\[(.*?)\] "[A-Z]+ (?:\w+://[^/ ]*)?(.*?)(?: HTTP/[\d.]+)?" \d+ ?\S*(?: {_QUOTED} {_QUOTED})?'
)


def naive_views(path, settings):
    """Times, visitors and paths by a regular expression; only which lines are page views is the product's."""
    intake = new_cutter(settings).intake
    verdicts = []
    for _, requests, drops in read_requests([str(path)], settings, intake):
        bad = set(requests.unparsed[:, 0].tolist())
        starts = sorted([*bad, *requests.spans[:, 0, 0].tolist()])
        kept = iter((drops == 0).tolist())
        verdicts += [start not in bad and next(kept) for start in starts]
    lines = [line for line in gzip.decompress(path.read_bytes()).decode(errors="replace").split("\n") if line]
    views = []
    for text, is_view in zip(lines, verdicts, strict=True):
        if is_view:
            client, stamp, url, _, agent = _LINE.match(text).groups()
            second = int(datetime.strptime(stamp, "%d/%b/%Y:%H:%M:%S %z").timestamp()) - START
            page = intake.cleaner.page_of(url.partition("?")[0].replace('\\"', '"'))
            views.append((second, (client, agent or "-"), page))
    return len(lines), views


@pytest.mark.parametrize("name", LOGS)
def test_sessions_equal_sorting_and_splitting_and_every_line_is_counted(name):
    path, orders = data(f"{name}.log.gz"), []
    lines, views = naive_views(path, Settings())
    for size in (3000, 70_001, 1 << 22):
        settings = Settings(source={"chunk_bytes": size}, visitor_key="key")
        cutter = new_cutter(settings)
        orders.append(records(read_sessions([str(path)], settings, cutter)))
        assert (cutter.totals().lines, cutter.totals().page_views) == (lines, len(views))
    assert outline(orders[0]) == naive(views)
    assert orders[0] == orders[1] == orders[2]
