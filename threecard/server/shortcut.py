"""Takes writes straight to their routes' functions.

They read their own bodies and tokens, so FastAPI's layers do nothing for them, yet cost as much as
dealing and storing a game. Whatever does not plainly match goes on to FastAPI, which refuses it.
"""

import re

from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

_GAME_ID = re.compile(r"(?<=^/api/games/)[0-9]{1,15}(?=/)")


class Shortcut:
    def __init__(self, app: ASGIApp, router: APIRouter) -> None:
        self._app = app
        self._routes = {each.path: each for each in router.routes if isinstance(each, APIRoute)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"] if scope.get("method") == "POST" else ""
        route = self._routes.get(_GAME_ID.sub("{id}", path))
        if route is None or "{" in path:
            await self._app(scope, receive, send)
            return
        scope["route"] = route
        response = await route.endpoint(Request(scope, receive), *map(int, _GAME_ID.findall(path)))
        await response(scope, receive, send)
