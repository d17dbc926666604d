"""Who may see the footage: whoever has the token, and no other site that their browser visits."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    # Trusted types make the browser itself refuse to parse any string as markup.
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; media-src 'self' blob:; object-src 'none'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # What is erased from the memory must not live on in a browser's cache.
    "Cache-Control": "no-store",
}
# The page's own files are the same for everyone. All that comes from the memory lies here.
_PRIVATE = ("/api/", "/media/", "/openapi.json")


class Guards:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        # Cookies ignore ports, so each server on a machine needs a name of its own.
        cookie = f"longtake-{request.url.port or 'token'}"
        from_link = self._fits(request.query_params.get("token"))

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if from_link:
                    secure = "; Secure" if request.url.scheme == "https" else ""
                    value = f"{cookie}={self._token}; HttpOnly; Path=/; SameSite=Lax{secure}"
                    headers.append("Set-Cookie", value)
            await send(message)

        refusal = None
        if scope["path"].startswith(_PRIVATE):
            refusal = _foreign(request) or (None if from_link else self._locked(request, cookie))
        await (refusal or self._app)(scope, receive, send_guarded)

    def _fits(self, given: str | None) -> bool:
        if not (given and self._token):
            return False
        return secrets.compare_digest(given.encode(errors="replace"), self._token.encode())

    def _locked(self, request: Request, cookie: str) -> Response | None:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        offered = (request.cookies.get(cookie), bearer if scheme.lower() == "bearer" else None)
        if self._token is None or any(map(self._fits, offered)):
            return None
        detail = "The token is missing or wrong; open the link that `longtake serve` printed."
        return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})


def _foreign(request: Request) -> Response | None:
    """A picture or a link on another site sends no Origin, but does say where it is from."""
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site", "none")
    own = (None, *(f"{scheme}://{request.headers.get('host')}" for scheme in ("http", "https")))
    if origin in own and site in ("none", "same-origin"):
        return None
    return JSONResponse({"detail": "Requests from other sites are refused."}, 403)
