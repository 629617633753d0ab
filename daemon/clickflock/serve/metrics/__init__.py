"""`/metrics`, for Prometheus."""

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, ProcessCollector, generate_latest

from clickflock.serve.metrics.collector import ServiceCollector
from clickflock.serve.metrics.timing import Latencies, Timing
from clickflock.serve.service import Service


def install(app: FastAPI, service: Service) -> None:
    """Add the route and time every request. Call it once the state is loaded, before any line is read."""
    latencies, registry = Latencies(), CollectorRegistry()
    registry.register(ServiceCollector(service, latencies))
    ProcessCollector(registry=registry)
    app.add_middleware(Timing, latencies=latencies)

    @app.get("/metrics", tags=["operations"], response_class=Response)
    def metrics() -> Response:
        """Prometheus's text format."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
