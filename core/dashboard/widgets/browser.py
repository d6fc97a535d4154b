"""Serving Streamlit's page with `browser.js` at its head."""

from collections.abc import Iterable
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import Route
from streamlit.file_util import get_static_dir


def routes(paths: Iterable[str]) -> list[Route]:
    return [Route(f"/{path}", _page) for path in paths]


def _page(_: Request) -> HTMLResponse:
    page = Path(get_static_dir(), "index.html").read_text(encoding="utf-8")
    script = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    page = page.replace("</head>", f"<script>{{\n{script}}}</script></head>")
    return HTMLResponse(page, headers={"Cache-Control": "no-cache"})
