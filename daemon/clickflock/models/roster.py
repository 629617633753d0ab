"""A model's clusters as people know them: ids, names, summaries and history."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Self

from clickflock.batches import State
from clickflock.errors import UserError
from clickflock.models import names
from clickflock.models.contract import Model
from clickflock.models.lineage import EVENTS, Succession
from clickflock.models.profiles import LONGEST_PATH, Profile

MAX_LINEAGE = 200
MAX_NAME = 80


@dataclass(frozen=True)
class Cluster:
    id: int
    generated_name: str | None = None
    given_name: str | None = None
    typical_path: list[str] = field(default_factory=list)
    mean_length: float = 0.0
    one_page_share: float = 0.0

    @property
    def name(self) -> str:
        return self.given_name or self.generated_name or ""


@dataclass(frozen=True)
class Roster:
    """Immutable. `clusters` are in the model's order."""

    clusters: tuple[Cluster, ...] = ()
    next_id: int = 1
    lineage: tuple[State, ...] = ()
    """The latest events. `other` is the cluster that a split came from or that a merge went into."""
    events: dict[str, int] = field(default_factory=lambda: dict.fromkeys(EVENTS, 0))

    @cached_property
    def ids(self) -> tuple[int, ...]:
        return tuple(cluster.id for cluster in self.clusters)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(cluster.name for cluster in self.clusters)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The ids as JSON keys."""
        return tuple(map(str, self.ids))

    def succeeded(self, succession: Succession, when: State) -> Self:
        """The roster of a new model. Each event is recorded with the keys of `when`."""
        clusters, next_id, forebears = [], self.next_id, succession.forebears.tolist()
        events: list[tuple[str, int, int | None]] = []
        for new, old in enumerate(forebears):
            clusters.append(self.clusters[old] if old >= 0 else Cluster(next_id))
            if old < 0:
                parent = succession.parents[new]
                events.append(
                    ("split", next_id, self.ids[parent]) if parent >= 0 else ("birth", next_id, None)
                )
                next_id += 1
        for old, gone in enumerate(self.ids):
            if old not in forebears:
                heir = succession.heirs[old]
                events.append(("merge", gone, clusters[heir].id) if heir >= 0 else ("retirement", gone, None))
        records = ({"event": event, "cluster": id, "other": other, **when} for event, id, other in events)
        totals = {
            kind: count + sum(event[0] == kind for event in events) for kind, count in self.events.items()
        }
        return type(self)(tuple(clusters), next_id, (*self.lineage, *records)[-MAX_LINEAGE:], totals)

    def described(self, model: Model, profiles: list[Profile], categories: tuple[str, ...]) -> Self:
        profiles = [replace(profile, title=model.title(k)) for k, profile in enumerate(profiles)]
        earlier = [cluster.generated_name for cluster in self.clusters]
        given = [cluster.given_name for cluster in self.clusters if cluster.given_name]
        generated, clusters = names.generated(profiles, categories, earlier, given), []
        for k, (old, profile) in enumerate(zip(self.clusters, profiles, strict=True)):
            path = [categories[c] for c, _ in groupby(model.typical(k) or profile.path)][:LONGEST_PATH]
            summary = path, profile.mean_length, profile.one_page_share
            clusters.append(Cluster(old.id, generated[k], old.given_name, *summary))
        return replace(self, clusters=tuple(clusters))

    def renamed(self, id: int, name: str | None) -> Self:
        """With a name that sticks; None or a blank brings the generated one back."""
        name = " ".join((name or "").split()) or None
        if id not in self.ids:
            raise UserError(f"there is no cluster {id}; the ids are {', '.join(self.keys) or 'yet to come'}")
        if name and (len(name) > MAX_NAME or not name.isprintable()):
            raise UserError(f"a name has at most {MAX_NAME} characters, all printable; choose another")
        for other in self.clusters:
            if name and other.id != id and name in (other.given_name, other.generated_name):
                raise UserError(f"cluster {other.id} has that name already; choose another")
        clusters = (replace(old, given_name=name) if old.id == id else old for old in self.clusters)
        return replace(self, clusters=tuple(clusters))

    def state(self) -> State:
        return {**asdict(self), "clusters": list(map(asdict, self.clusters)), "lineage": list(self.lineage)}

    @classmethod
    def restored(cls, state: State) -> Self:
        clusters = tuple(Cluster(**cluster) for cluster in state["clusters"])
        return cls(clusters, state["next_id"], tuple(state["lineage"]), state["events"])
