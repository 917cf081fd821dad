"""The HTTP API and the page."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from wholeword.errors import WholewordError
from wholeword.keyboard.blocklist import Blocked, Blocklist, as_blocklist
from wholeword.keyboard.profile import ProfileError
from wholeword.keyboard.session import Session
from wholeword.model import Model
from wholeword.serving.bodies import Abilities, Problem
from wholeword.serving.guard import Guard, host_name
from wholeword.serving.keyboard import REPLACES, keyboard_routes
from wholeword.serving.people import People
from wholeword.serving.profiles import profile_routes

_LOCAL_HOSTS = ("127.0.0.1", "localhost", "::1")
_PAGE = Path(__file__).parent / "page"
_TIDYING_SECONDS = 60


def make_app(
    model: Model,
    *,
    hosts: Iterable[str] = (),
    origins: Iterable[str] = (),
    profiles: Path | None = None,
    blocked: Blocked | Blocklist = (),
    known_only: bool = False,
    fuzzy: bool = False,
    offensive: bool = False,
) -> FastAPI:
    blocklist, origins = as_blocklist(blocked), [origin.lower().rstrip("/") for origin in origins]

    def open_session(profile: Path | None = None) -> Session:
        options = {"known_only": known_only, "fuzzy": fuzzy, "offensive": offensive}
        return model.session(profile, watching=False, blocked=blocklist, **options)

    people = People(profiles, open_session, model.network.pretrained is not None) if profiles else None

    async def tidy() -> None:
        while people:
            await asyncio.sleep(_TIDYING_SECONDS)
            people.make_room()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(tidy())
        yield
        task.cancel()

    problems = dict.fromkeys(("4XX", "5XX"), {"model": Problem, "description": "Refused"})  # noqa: RUF024
    app: FastAPI = FastAPIOffline(
        title="wholeword", version=version("wholeword"), redoc_url=None, responses=problems, lifespan=lifespan
    )
    app.include_router(keyboard_routes(model, open_session, people))
    app.include_router(profile_routes(people))

    @app.get("/abilities")
    async def abilities() -> Abilities:
        """Whether this server keeps profiles, and its model's language as it was given or guessed."""
        return Abilities(profiles=people is not None, language=model.network.vocabulary.likely_language)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        policy = "default-src 'self'; img-src data:; frame-ancestors 'none'"
        return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": policy})

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which a browser will not import
    app.mount("/page", StaticFiles(directory=_PAGE))
    app.add_exception_handler(RequestValidationError, _refuse)
    app.add_exception_handler(WholewordError, _refuse)
    app.add_middleware(Guard, hosts={*_LOCAL_HOSTS, *map(host_name, hosts)}, origins=origins)
    # Outermost, so that a page can read the guard's refusals too.
    allowed = {
        "allow_methods": ["GET", "POST", "DELETE"],
        "allow_headers": ["Authorization"],
        "expose_headers": [REPLACES],
    }
    app.add_middleware(CORSMiddleware, allow_origins=origins, **allowed)  # type: ignore[arg-type]
    return app


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    """One line. FastAPI's own answer would send the whole text back."""
    status, detail = 422, str(error) if isinstance(error, WholewordError) else ""
    if isinstance(error, ProfileError):  # whose message has the server's path
        status, detail = 507, "the profile cannot be read or written; check the server's disk, or erase the profile"
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status = 413 if first["type"] in ("string_too_long", "too_long") else 422
        detail = 'the body must be JSON such as {"text": "See you"}, with Content-Type: application/json'
        if len(first["loc"]) > 1 and isinstance(field := first["loc"][1], str):
            detail = f"{field[:40]!a}: {first['msg']}"
    return JSONResponse({"detail": detail}, status)
