"""Requests as JSON Lines."""

import io

import numpy as np
import polars as pl

from clickflock.batches import AGENT, CLIENT, METHOD, PATH, Requests, visitor_id
from clickflock.compiled import Bytes, Ints
from clickflock.sessions.screening import DROPS


def request_lines(requests: Requests, visitors: Ints, drops: Bytes) -> bytes:
    distinct, inverse = np.unique(visitors, return_inverse=True)
    table = pl.DataFrame(
        {
            "time": pl.Series(requests.time).cast(pl.Datetime("ms")).dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
            "client": pl.Series(requests.texts(CLIENT), dtype=pl.String),
            "method": pl.Series(requests.texts(METHOD), dtype=pl.String),
            "path": pl.Series(requests.texts(PATH), dtype=pl.String),
            "status": requests.status,
            "user_agent": pl.Series(requests.texts(AGENT), dtype=pl.String).replace("", None),
            "visitor": pl.Series(list(map(visitor_id, distinct.tolist())), dtype=pl.String).gather(inverse),
            "drop": pl.Series(DROPS).gather(drops),
        }
    )
    table.write_ndjson(lines := io.BytesIO())
    return lines.getvalue()
