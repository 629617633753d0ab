"""Writes the Grafana dashboards and docs/metrics.md: `python -m deploy.generate`."""

import json
from collections.abc import Iterable
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from clickflock.serve.metrics.table import OWN, SHARED, Metric
from deploy.grafana import behaviour, operations

ROOT = Path(__file__).parents[1]
PAGE = """\
# Metrics

<!-- Written by `python -m deploy.generate` from serve/metrics/table.py. -->

`GET /metrics` answers in Prometheus's text format. It takes the API's token or `CLICKFLOCK_METRICS_TOKEN`.
[Operations](operations.md) describes the dashboards and alerts that are built on it.

Every name below begins with `clickflock_`. A value that is undefined, such as a score during warm-up, has
no series. On Linux there are also the usual `process_*` series for CPU, memory and open files.

## The process

These counters start at 0 with the process, whereas `/v1/status` gives totals for the whole state. Over
workers, sum the counters and `open_sessions`, but take the `max` of the `source_*` and `snapshot_*` series,
`faults` and `warnings`, which describe the whole group. Only workers have the `worker_*` series.

{own}

## The models

Every worker serves the same models, so take the `max` over instances and never the sum.

{shared}

## Names of clusters

Series are labelled by cluster id, which lasts over renamings and restarts. A retired cluster's series are
gone at the next scrape. To show names, join with `cluster_info`:

```promql
clickflock_cluster_share_ratio * on (job, instance, model, cluster) group_left (name) clickflock_cluster_info
```
"""


def _table(metrics: Iterable[Metric]) -> str:
    rows = (f"| `{m.name}` | {m.kind} | {', '.join(m.labels.split())} | {m.help} |" for m in metrics)
    return "\n".join(("| name | type | labels | meaning |", "|---|---|---|---|", *rows))


def generated() -> dict[str, str]:
    """The text of each file, by its path in the repository."""
    boards = {"behaviour": behaviour.dashboard(), "operations": operations.dashboard()}
    return {
        "docs/metrics.md": PAGE.format(own=_table(OWN), shared=_table(SHARED)),
        **{
            f"deploy/grafana/dashboards/{name}.json": json.dumps(board, cls=JSONEncoder, indent=1) + "\n"
            for name, board in boards.items()
        },
    }


if __name__ == "__main__":
    for path, text in generated().items():
        (ROOT / path).write_text(text, encoding="utf-8")
