"""The application: its routes, its page, and the layers around them."""

import logging
import os
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from threecard import __version__
from threecard.errors import Unavailable
from threecard.interpreter import tune_interpreter
from threecard.server import club, metrics, reading, writing
from threecard.server.connections import watched
from threecard.server.guard import Guard
from threecard.server.middleware import Middleware, UnderPrefix, open_to
from threecard.server.openapi import complete_description, described
from threecard.server.packing import PAGE, packed_script, verifier_page
from threecard.server.problems import answer_errors_as_problems
from threecard.server.settings import ENVIRONMENT_KEY, ServerSettings
from threecard.server.shares import Shares
from threecard.server.worker import lifespan, worker_of

operations = APIRouter(default_response_class=Response)


@operations.get("/healthz", **described(dict[str, str]))
def health(request: Request) -> Response:
    """Whether the database can be reached, and the log signed."""
    worker_of(request).house.check_health()
    return Response(b'{"status":"ok"}', media_type="application/json")


@operations.get("/metrics", **described(str, media_type="text/plain"))
def prometheus_metrics(request: Request) -> Response:
    """Metrics for Prometheus."""
    worker = worker_of(request)
    with suppress(Unavailable):
        metrics.LOG_SIZE.set(worker.house.size())
        if worker.settings.policy:
            metrics.WITNESSED_SIZE.set(worker.house.witnessed_size())
    return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)


@operations.get("/docs", include_in_schema=False)
async def reference() -> Response:
    """Its addresses are relative, so that it works under any path."""
    return get_swagger_ui_html(
        title="threecard's API",
        openapi_url="openapi.json",
        swagger_js_url="docs-assets/swagger-ui-bundle.js",
        swagger_css_url="docs-assets/swagger-ui.css",
        swagger_favicon_url="docs-assets/favicon.png",
    )


@operations.get("/", include_in_schema=False)
async def page() -> Response:
    return FileResponse(PAGE / "index.html")


@operations.get("/verify.html", include_in_schema=False)
def verifier() -> Response:
    """Only to be saved: this server's policy would not let its inline script run."""
    headers = {"Content-Disposition": 'attachment; filename="verify.html"'}
    return Response(verifier_page(), headers=headers, media_type="text/html")


@cache
def _script() -> tuple[bytes, str]:
    script = packed_script("main.js").encode()
    return script, f'"{sha256(script).hexdigest()}"'


@operations.get("/static/main.js", include_in_schema=False)
def script(request: Request) -> Response:
    """It comes with all its modules, or a browser would ask after each on every visit."""
    content, tag = _script()
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers={"ETag": tag})
    return Response(content, headers={"ETag": tag}, media_type="text/javascript")


def create_app() -> ASGIApp:
    """Called by uvicorn in each worker."""
    settings = msgspec.json.decode(os.environ[ENVIRONMENT_KEY], type=ServerSettings)
    tune_interpreter()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("threecard").setLevel(logging.INFO)

    app = FastAPIOffline(
        title="threecard",
        version=__version__,
        summary="Three-card showdown games whose every deal a stranger can verify.",
        servers=[{"url": settings.path_prefix}] if settings.path_prefix else None,
        docs_url=None,
        redoc_url=None,
        static_url="/docs-assets",
        lifespan=partial(lifespan, settings),
        # A trace could carry seeds and tokens, and looking for a tracer slows every request.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        generate_unique_id_function=lambda route: route.name,
    )
    for router in (writing.router, reading.router, club.router, operations):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=PAGE))
    answer_errors_as_problems(app)
    complete_description(app)

    # From the inside out.
    layers: ASGIApp = Guard(app, settings)
    layers = Shares(layers, by_address=settings.rate_limit > 0)
    layers = UnderPrefix(layers, settings.path_prefix)
    layers = open_to(settings.allowed_origins, layers)
    layers = watched(Middleware(layers, settings))

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        await (layers if scope["type"] == "http" else app)(scope, receive, send)

    return serve
