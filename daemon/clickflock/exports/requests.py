"""Requests as JSON Lines, for `clickflock parse`."""

import numpy as np

from clickflock.batches import AGENT, CLIENT, METHOD, PATH, Requests
from clickflock.compiled import Bytes, Ints
from clickflock.exports import texts
from clickflock.exports.texts import Texts
from clickflock.sessions.screening import DROPS

_DROPS = Texts.in_json(DROPS)


def request_lines(requests: Requests, visitors: Ints, drops: Bytes) -> memoryview:
    def field(index: int) -> Texts:
        starts, stops = np.ascontiguousarray(requests.spans[:, index].T, np.int64)
        return texts.quoted(Texts(requests.data, starts, stops))

    has_agent = requests.spans[:, AGENT, 0] < requests.spans[:, AGENT, 1]
    return texts.lines(
        [
            *(b'{"time":"', texts.times(requests.time, b"####-##-##T##:##:##Z")),
            *(b'","client":', field(CLIENT), b',"method":', field(METHOD), b',"path":', field(PATH)),
            *(b',"status":', texts.numbers(requests.status.astype(np.int64))),
            *(b',"user_agent":', field(AGENT).where(has_agent, b"null")),
            *(b',"visitor":"', texts.hexadecimal(visitors), b'","drop":', _DROPS.take(drops), b"}\n"),
        ]
    )
