"""The web page: static files that talk to the Realtime socket."""

from pathlib import Path

from aiohttp import web

_FOLDER = Path(__file__).with_name("static")
# Stated here since a system's mime.types may be wrong, and browsers then refuse the modules.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Permissions-Policy": "microphone=(self), camera=()",
    "Referrer-Policy": "no-referrer",
    # An upgrade must not leave a browser with modules of two versions.
    "Cache-Control": "no-cache",
}


def routes() -> list[web.RouteDef]:
    """The files hold no secret and need no token: the page reads it from the address's fragment."""
    return [_route(path) for path in sorted(_FOLDER.iterdir()) if path.suffix in _TYPES]


def _route(path: Path) -> web.RouteDef:
    body = path.read_bytes()

    async def send(_: web.Request) -> web.Response:
        return web.Response(
            body=body, content_type=_TYPES[path.suffix], charset="utf-8", headers=_HEADERS
        )

    return web.get("/" if path.name == "index.html" else f"/page/{path.name}", send)
