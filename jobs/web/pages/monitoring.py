"""`/healthz` and `/metrics`. They need no token, so they hold only counts and codes."""

from flask import Blueprint
from flask.typing import ResponseReturnValue

from jobs.core.clock import to_ms
from jobs.core.health import assess_health
from jobs.web.context import live

blueprint = Blueprint("monitoring", __name__)


@blueprint.get("/healthz")
def healthz() -> ResponseReturnValue:
    health = assess_health(live().status(), to_ms(live().keeper.clock()))
    return health.as_json(), 503 if health.failures else 200


@blueprint.get("/metrics")
def metrics() -> ResponseReturnValue:
    from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

    from jobs.web.metrics import KeeperCollector

    return generate_latest(KeeperCollector(live())), {"Content-Type": CONTENT_TYPE_LATEST}
