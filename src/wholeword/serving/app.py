"""The routes. Each request is answered from its own text alone, and nothing of it is kept."""

import asyncio
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, ConfigDict, Field

from wholeword.errors import WholewordError
from wholeword.keyboard.blocklist import Blocked, Blocklist, as_blocklist
from wholeword.keyboard.suggesting import MAX_SUGGESTIONS, Suggestion
from wholeword.model import Model
from wholeword.scoring.bits import WordScore
from wholeword.serving.guard import Guard, host_name

MAX_TEXT = 100_000  # characters

_LOCAL_HOSTS = ("127.0.0.1", "localhost", "::1")
_PAGE = Path(__file__).parent / "page"
_REPLACES = "Wholeword-Replaces"


class Text(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    text: str = Field(max_length=MAX_TEXT, examples=["See you tom"])


class Typing(Text):
    k: int = Field(3, ge=1, le=MAX_SUGGESTIONS)


def make_app(
    model: Model,
    *,
    hosts: Iterable[str] = (),
    origins: Iterable[str] = (),
    blocked: Blocked | Blocklist = (),
    known_only: bool = False,
    fuzzy: bool = False,
    offensive: bool = False,
) -> FastAPI:
    app: FastAPI = FastAPIOffline(title="wholeword", version=version("wholeword"), redoc_url=None)
    blocklist, origins = as_blocklist(blocked), [origin.lower().rstrip("/") for origin in origins]
    # Few threads keep the memory flat, and a long text to score holds up no keys.
    typists, scorer = ThreadPoolExecutor(2), ThreadPoolExecutor(1)

    def suggest(typing: Typing) -> tuple[list[Suggestion], str]:
        with model.session(
            learning=False, blocked=blocklist, known_only=known_only, fuzzy=fuzzy, offensive=offensive
        ) as session:
            return session.predict(typing.text, typing.k), session.word_so_far(typing.text)

    @app.post("/predict")
    async def predict(typing: Typing, response: Response) -> list[Suggestion]:
        """The k likeliest words, given all the text before the cursor.

        The header `Wholeword-Replaces` says how many code points at the end of the text each one replaces.
        """
        suggestions, word = await asyncio.wrap_future(typists.submit(suggest, typing))
        response.headers[_REPLACES] = str(len(word))
        return suggestions

    @app.post("/score")
    async def score(body: Text) -> list[WordScore]:
        """The bits of each word, punctuation mark and line end. Offsets count code points of the text in NFC."""
        return await asyncio.wrap_future(scorer.submit(model.score, body.text))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        policy = "default-src 'self'; img-src data:; frame-ancestors 'none'"
        return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": policy})

    app.mount("/page", StaticFiles(directory=_PAGE))
    app.add_exception_handler(RequestValidationError, _refuse)
    app.add_exception_handler(WholewordError, _refuse)
    app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"], expose_headers=[_REPLACES])
    app.add_middleware(Guard, hosts={*_LOCAL_HOSTS, *map(host_name, hosts)}, origins=origins)
    return app


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    """One line. FastAPI's own answer would send the whole text back."""
    status, detail = 422, str(error) if isinstance(error, WholewordError) else ""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status = 413 if first["type"] == "string_too_long" else 422
        detail = 'the body must be JSON such as {"text": "See you"}, with Content-Type: application/json'
        if isinstance(field := first["loc"][-1], str) and len(first["loc"]) > 1:
            detail = f"{field[:40]!a}: {first['msg']}"
    return JSONResponse({"detail": detail}, status)
