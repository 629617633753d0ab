"""The page at `/`: one document, put together from the files beside this one. A report is the same."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from string import Template

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from pydantic_core import to_json

from clickflock.settings import Settings


def router(settings: Settings) -> APIRouter:
    routes = APIRouter()

    @routes.get("/", include_in_schema=False)
    def page() -> HTMLResponse:
        headers = {
            "Content-Security-Policy": f"{_policy('self')}; frame-ancestors 'none'",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-cache",
        }
        return HTMLResponse(_document({"needs_token": bool(settings.token)}, "self"), headers=headers)

    return routes


def report(answers: dict[str, object]) -> str:
    """The page with the answers to its requests inside, by path. It makes no connection."""
    return _document({"answers": answers}, "none")


def _document(given: dict[str, object], peers: str) -> str:
    # Without a `<`, no text of a log can end the element that holds it.
    data = to_json(given, inf_nan_mode="null").decode().replace("<", "\\u003c")
    frame = Template(files(__name__).joinpath("frame.html").read_text("utf-8"))
    return frame.substitute(policy=_policy(peers), style=_joined("styles"), script=_script(), data=data)


def _policy(peers: str) -> str:
    return (
        f"default-src 'none'; script-src {_digest(_script())}; style-src {_digest(_joined('styles'))}; "
        f"img-src data:; connect-src '{peers}'; base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'"
    )


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _script() -> str:
    """The files share one scope, and only declare things, so their order does not matter."""
    return _joined("scripts") + "\nstart();\n"


@cache
def _joined(folder: str) -> str:
    parts = sorted(files(__name__).joinpath(folder).iterdir(), key=lambda part: part.name)
    return "\n".join(part.read_text("utf-8") for part in parts if part.name.endswith((".js", ".css")))
