"""Keep other sites, and other people on the network, out of the review page."""

from __future__ import annotations

import secrets
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def guard(app: Flask, key: str) -> None:
    """With no key the page answers only under a loopback name; with one, only to those who have it."""
    cookie = f"review-{secrets.token_hex(4)}"

    def has_key(offered: str) -> bool:
        return secrets.compare_digest(offered.encode(errors="replace"), key.encode())

    @app.before_request
    def admit() -> None:
        if key and not (has_key(request.args.get("key", "")) or has_key(request.cookies.get(cookie, ""))):
            abort(403, "open the address that `review` printed, with its key")
        # A site can point its own name at 127.0.0.1, and the browser would then take this page for that site's.
        if not key and not is_loopback(urlsplit(request.host_url).hostname or ""):
            abort(403, "open this page as localhost, or serve it with --host")
        # Another site's form cannot send JSON, and its script must name its origin.
        own_origin = request.origin in (None, request.host_url.rstrip("/"))
        if request.method not in ("GET", "HEAD") and not (own_origin and request.is_json):
            abort(403, "decisions are taken only from the review page itself")

    @app.after_request
    def restrict(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        if key and has_key(request.args.get("key", "")):
            response.set_cookie(cookie, key, httponly=True, samesite="Lax")
        return response
