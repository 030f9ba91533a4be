"""Errors as RFC 9457 problem details."""

import logging
from http import HTTPStatus

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from threecard.errors import BadInput, NotFound, ThreecardError, Unavailable
from threecard.service.tables import TooManyTables
from threecard.text import printable

logger = logging.getLogger("threecard.server")

MEDIA_TYPE = "application/problem+json"


class Problem(msgspec.Struct, frozen=True, omit_defaults=True):
    """An error. `field` names the part of the request that is at fault, where one is."""

    type: str
    title: str
    status: int
    detail: str
    field: str | None = None


class Refusal(HTTPException):
    """A refusal that belongs to HTTP rather than to the game."""

    def __init__(self, status: int, detail: str, retry_after: int | None = None) -> None:
        headers = {"Retry-After": str(retry_after)} if retry_after else {}
        if status == HTTPStatus.UNAUTHORIZED:
            headers["WWW-Authenticate"] = "Bearer"
        super().__init__(status, detail, headers)


def problem_response(error: Exception) -> Response:
    field = None
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = str(first["loc"][-1])
        error = Refusal(422, f"{field}: {first['msg']}.")
    elif isinstance(error, BadInput):
        field, error = error.field, Refusal(422, str(error))
    elif isinstance(error, Unavailable):
        # The cause names paths and hosts, which are the operator's business.
        logger.error("%s", error)
        error = Refusal(503, "The server cannot use its storage just now. Try again.", 1)
    elif isinstance(error, TooManyTables):
        error = Refusal(429, str(error), 5)
    elif not isinstance(error, HTTPException):
        error = Refusal(404 if isinstance(error, NotFound) else 409, str(error))
    status = HTTPStatus(error.status_code)
    problem = Problem("about:blank", status.phrase, status.value, printable(error.detail), field)
    return Response(msgspec.json.encode(problem), status, error.headers, MEDIA_TYPE)


def answer_errors_as_problems(app: FastAPI) -> None:
    async def handle(_: Request, error: Exception) -> Response:
        return problem_response(error)

    for kind in (ThreecardError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, handle)
