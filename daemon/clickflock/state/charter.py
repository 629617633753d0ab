"""What the first worker of a group fixes for all, and where each part of the group keeps its snapshots."""

from typing import Literal

from pydantic import BaseModel, ValidationError

from clickflock.errors import UserError
from clickflock.storage.contract import Store

NAME = "workers.json"

Kind = Literal["input", "shard", "learner"]


class Charter(BaseModel):
    id: int
    """Random. Records of an earlier state in the same topics have another."""
    group: str
    shards: int
    not_before: int
    starts: dict[Kind, list[int]]
    """For each partition that there was, the offset at which its reader begins."""

    def prefixes(self, store: Store, *kinds: Kind) -> list[str]:
        """Of every role of these kinds. The log may have gained partitions since the charter."""
        counts = {"shard": self.shards, "learner": 1}
        if "input" in kinds:
            numbers = (entry.name.split("/")[1] for entry in store.entries("input"))
            counts["input"] = 1 + max(map(int, filter(str.isdecimal, numbers)), default=-1)
        return [prefix_of(kind, number) for kind in kinds for number in range(counts[kind])]


def prefix_of(kind: Kind, number: int) -> str:
    return f"{kind}/{number}"


def read_charter(store: Store) -> Charter | None:
    """None unless the state is that of a group of workers."""
    try:
        with store.open(NAME) as file:
            return Charter.model_validate_json(file.read())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise UserError(
            f"{store.url}/{NAME} is damaged; restore it from a backup, or pass another --state"
        ) from None


def agree_on(store: Store, proposed: Charter) -> Charter:
    """Store a charter unless another worker was first, and return the one that holds."""
    store.create(NAME, [proposed.model_dump_json().encode()])
    return read_charter(store) or agree_on(store, proposed)
