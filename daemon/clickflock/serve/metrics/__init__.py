"""`/metrics`, for Prometheus."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, ProcessCollector, generate_latest

from clickflock.serve.metrics.collector import ServiceCollector
from clickflock.serve.metrics.timing import Latencies
from clickflock.serve.service import Service


def router(service: Service, latencies: Latencies) -> APIRouter:
    routes, registry = APIRouter(), CollectorRegistry()
    registry.register(ServiceCollector(service, latencies))
    ProcessCollector(registry=registry)

    @routes.get("/metrics", tags=["operations"], response_class=Response)
    def metrics() -> Response:
        """Prometheus's text format."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return routes
