"""Decides who is answered: a browser on this computer, that has the token, and is not acting for another site."""

import re
import secrets

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

PUBLIC = "/static/"  # scripts and styles, which hold no results
# Any port will do, so that the page works through an SSH tunnel. Any other name could be DNS rebinding.
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refusal(request: Request, token: str) -> Response | None:
    """The answer to a request that must go no further, or None.

    The token is never put in a cookie, which a browser would also send to every other server on this computer.
    """
    headers = request.headers
    host = headers.get("host", "")
    if not LOOPBACK.fullmatch(host):
        return PlainTextResponse("samehand answers only to 127.0.0.1 and localhost.", 403)
    own = f"http://{host}"
    if headers.get("origin", own) != own or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        return PlainTextResponse("samehand refuses requests from other sites. Paste its address into a new tab.", 403)
    given = request.query_params.get("token") or headers.get("authorization", "").removeprefix("Bearer ")
    if not request.scope["path"].startswith(PUBLIC) and not secrets.compare_digest(given.encode(), token.encode()):
        return PlainTextResponse("Open the whole address that `samehand review` printed when it last started.", 401)
    return None
