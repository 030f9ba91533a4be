"""The OpenAPI description. Bodies are msgspec types, so their schemas come from msgspec."""

from http import HTTPStatus
from typing import Any

import msgspec
from fastapi import FastAPI

from threecard.server.problems import MEDIA_TYPE, ProblemDetails

_TEMPLATE = "#/components/schemas/{name}"
_COMPONENTS: dict[str, Any] = {}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Random text. For a day, the same request with it gets the first answer again.",
    "schema": {"type": "string", "minLength": 16, "maxLength": 255},
}
_SECURITY_SCHEMES = {
    "operator": {"type": "http", "scheme": "bearer", "description": "The operator's token."},
    "host": {"type": "http", "scheme": "bearer", "description": "A table's host_token."},
    "seat": {"type": "http", "scheme": "bearer", "description": "The token that came with a seat."},
    "link": {
        "type": "apiKey",
        "in": "header",
        "name": "Threecard-Pass",
        "description": "The secret of a link to a private house.",
    },
    "beside_a_password": {
        "type": "apiKey",
        "in": "header",
        "name": "Threecard-Token",
        "description": "Any token, where a proxy's password needs the Authorization header.",
    },
}


def _content(kind: Any, media_type: str = "application/json") -> dict[str, Any]:
    (schema,), components = msgspec.json.schema_components([kind], ref_template=_TEMPLATE)
    _COMPONENTS.update(components)
    return {media_type: {"schema": schema}}


def described(
    answer: Any,
    *,
    status: int = 200,
    media_type: str = "application/json",
    body: Any = None,
    token: str | None = None,
    problems: tuple[int, ...] = (),
) -> dict[str, Any]:
    """A route's keywords: what it takes, who may call it, and every way that it can answer."""
    extra: dict[str, Any] = {"security": [{token: []}, {"beside_a_password": []}]} if token else {}
    statuses = {403, 422, 429, 503, *problems, *([401] if token else [])}
    if body:
        statuses |= {408, 409, 413, 415}
        is_required = any(field.required for field in msgspec.structs.fields(body))
        extra["requestBody"] = {"required": is_required, "content": _content(body)}
        extra["parameters"] = [_IDEMPOTENCY_KEY]
    responses = {status: _content(answer, media_type)}
    responses |= {each: _content(ProblemDetails, MEDIA_TYPE) for each in sorted(statuses)}
    extra["responses"] = {
        str(each): {"description": HTTPStatus(each).phrase, "content": content}
        for each, content in responses.items()
    }
    return {"status_code": status, "openapi_extra": extra}


def complete_description(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        description = generate()
        description["components"] = {"schemas": _COMPONENTS, "securitySchemes": _SECURITY_SCHEMES}
        for path in description["paths"].values():
            for operation in path.values():
                # FastAPI adds its own form of a 422, which this server never sends.
                operation["responses"]["422"]["content"].pop("application/json", None)
        return description

    app.openapi = openapi  # type: ignore[method-assign]
