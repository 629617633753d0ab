"""The routes that describe the site, the models and their clusters."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response

from clickflock.insight.findings import Insight
from clickflock.insight.history import History
from clickflock.insight.live import Live
from clickflock.models.published import Published
from clickflock.serve import descriptions
from clickflock.serve.answers import Body
from clickflock.serve.descriptions import ClusterDetail, Clusters, Rename, Site
from clickflock.serve.recent import Recent
from clickflock.serve.service import Service
from clickflock.serve.status import ModelStatus

_MISSING: dict[int | str, dict[str, Any]] = {
    404: {"description": "No such model or cluster; says which exist."}
}


class Models(Body):
    warming_up: bool
    models: dict[str, ModelStatus]


def _require(published: Published, name: str, *ids: int | None) -> None:
    if name not in published.models:
        raise HTTPException(404, f"there is no such model; choose from {', '.join(published.models)}")
    model = published.models[name]
    for id in ids:
        if id is not None and id not in model.ids:
            fates = {event["cluster"]: event for event in model.lineage}
            fate = fates.get(id, {"event": None})
            reason = {
                "merge": f"cluster {id} was merged into {fate.get('other')}",
                "retirement": f"cluster {id} was retired",
            }.get(fate["event"], f"there is no cluster {id}")
            raise HTTPException(404, f"{reason}; {name} has {', '.join(model.roster.keys) or 'none yet'}")


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/v1", tags=["models"])
    brisk, slow = Recent(service, 4), Recent(service, 30)

    @routes.get("/models")
    def models() -> Models:
        """The models that are running, with their cluster counts and validity."""
        status = service.status()
        return Models(warming_up=status.warming_up, models=status.models)

    @routes.get("/site", response_model=Site)
    def site() -> Response:
        """The categories, and the behaviour and outcomes of all sessions together."""
        return brisk.answer("site", descriptions.site)

    @routes.get("/models/{name}/clusters", response_model=Clusters, responses=_MISSING)
    def clusters(name: str) -> Response:
        """A model's clusters, with their outcomes and example sessions."""
        _require(service.published, name)
        return brisk.answer(("clusters", name), lambda insight: descriptions.clusters(insight, name))

    @routes.get("/models/{name}/clusters/{id}", response_model=ClusterDetail, responses=_MISSING)
    def cluster(
        name: str,
        id: int,
        against: Annotated[int | None, Query(description="The cluster to compare it with.")] = None,
    ) -> Response:
        """Everything about one cluster."""

        def describe(insight: Insight) -> ClusterDetail:
            _require(insight.published, name, id, against)
            return descriptions.cluster_detail(insight, name, id, against)

        return brisk.answer((name, id, against), describe)

    @routes.patch("/models/{name}/clusters/{id}", response_model=ClusterDetail, responses=_MISSING)
    def rename(name: str, id: int, body: Rename) -> Response:
        """Gives a cluster a name that sticks, over restarts too."""
        _require(service.published, name, id)
        service.rename(name, id, body.name)
        return cluster(name, id)

    @routes.get("/models/{name}/history", response_model=History, responses=_MISSING)
    def history(name: str) -> Response:
        """Shares and validity over time, as the present clusters see the past."""
        _require(service.published, name)
        return slow.answer(("history", name), lambda insight: insight.models[name].history)

    @routes.get("/live")
    def live(past: Annotated[bool, Query(description="Add the readings of the last hour.")] = False) -> Live:
        """The shares of the sessions that are active now, and how far behaviour has shifted."""
        seen = service.live
        return seen if past else Live(seen.now, (), seen.session_ids)

    return routes
