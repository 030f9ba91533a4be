"""Errors as RFC 9457 problem details."""

import logging
from http import HTTPStatus

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from threecard.errors import (
    BadInput,
    CheckFailed,
    CommitInDoubt,
    Conflict,
    NotFound,
    SeedUnreadable,
    ThreecardError,
    Unavailable,
)
from threecard.house.tables.requests import NotInvited, ShareUsedUp
from threecard.text import printable

logger = logging.getLogger("threecard.server")

MEDIA_TYPE = "application/problem+json"
_IN_DOUBT = (
    "The server lost its storage during the commit, so this may or may not have been stored. "
    "Repeat it with the same Idempotency-Key, or look first."
)


class ProblemDetails(msgspec.Struct, frozen=True, omit_defaults=True):
    """An error. `field` names the part of the request that is at fault, where one is."""

    type: str
    title: str
    status: int
    detail: str
    field: str | None = None


class Refusal(HTTPException):
    """A refusal that belongs to HTTP rather than to the game."""

    def __init__(
        self, status: int, detail: str, retry_after: int | None = None, *, field: str | None = None
    ) -> None:
        self.field = field
        headers = {"Retry-After": str(retry_after)} if retry_after else {}
        if status == HTTPStatus.UNAUTHORIZED:
            headers["WWW-Authenticate"] = "Bearer"
        super().__init__(status, detail, headers)


def no_storage() -> Refusal:
    return Refusal(503, "The server cannot use its storage just now. Try again.", 1)


def problem_response(error: Exception) -> Response:
    refusal = _as_refusal(error)
    status, field = HTTPStatus(refusal.status_code), getattr(refusal, "field", None)
    problem = ProblemDetails(
        "about:blank", status.phrase, status.value, printable(refusal.detail), field
    )
    return Response(msgspec.json.encode(problem), status, refusal.headers, MEDIA_TYPE)


def _as_refusal(error: Exception) -> HTTPException:
    match error:
        case HTTPException():
            return error
        case RequestValidationError():
            first = error.errors()[0]
            field = str(first["loc"][-1])
            return Refusal(422, f"{field}: {first['msg']}.", field=field)
        case CommitInDoubt():
            logger.error("%s", error)
            return Refusal(503, _IN_DOUBT, 1)
        case SeedUnreadable():
            logger.error("%s", error)
            return Refusal(503, str(error), 1)
        case Unavailable() | ThreecardError(is_private=True):
            # The cause names paths and hosts, which are the operator's business.
            logger.error("%s", error)
            return no_storage()
        case BadInput():
            return Refusal(422, str(error), field=error.field)
        case NotFound():
            return Refusal(404, str(error))
        case NotInvited():
            return Refusal(403, str(error), field="invitation")
        case ShareUsedUp():
            return Refusal(429, str(error), 5)
        case Conflict() | CheckFailed():
            return Refusal(409, str(error))
    logger.error("A request met a bug.", exc_info=error)
    return Refusal(500, "The server has a bug, which is in its log.")


def answer_errors_as_problems(app: FastAPI) -> None:
    async def handle(request: Request, error: Exception) -> Response:
        response = problem_response(error)
        if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
            # The router names the methods of only the first route that has the path.
            methods = {*map(str.upper, app.openapi()["paths"].get(request.scope["path"], ()))}
            methods.update(response.headers.get("Allow", "GET").split(", "))
            if "GET" in methods:
                methods.add("HEAD")
            response.headers["Allow"] = ", ".join(sorted(methods))
        return response

    for kind in (ThreecardError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, handle)
