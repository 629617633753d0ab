"""The routes that describe the models and their clusters."""

from typing import Any

from fastapi import APIRouter

from clickflock.serve.service import Service


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/v1", tags=["models"])

    @routes.get("/models")
    def models() -> dict[str, Any]:
        return {"models": service.status().models}

    @routes.get("/models/{name}/clusters")
    def clusters(name: str) -> dict[str, Any]:
        model = service.published.models[name]
        return {"clusters": [model.describe(id) for id in model.ids]}

    return routes
