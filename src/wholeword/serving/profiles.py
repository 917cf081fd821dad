"""The routes that make, change and show a person's profile. They wait for the disk, and so run on threads."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.exceptions import HTTPException

from wholeword.keyboard.session import Session
from wholeword.serving.bodies import Body, Forgetting, Stored, Text, Words
from wholeword.serving.people import People, unknown_token

Result = TypeVar("Result")

_BEARER = HTTPBearer(auto_error=False, description="A token from POST /profiles.")


async def _token_of(
    request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> str | None:
    """Another scheme, such as a proxy's password, is none of ours."""
    if not given and request.headers.get("authorization", "").strip().lower() == "bearer":
        raise unknown_token()
    return given.credentials if given else None


Token = Annotated[str | None, Depends(_token_of)]


def profile_routes(people: People | None) -> APIRouter:
    router = APIRouter()

    def everyone() -> People:
        if people is None:
            raise HTTPException(404, "this server keeps no profiles; start it with --profiles DIR")
        return people

    async def run(token: str | None, job: Callable[[Session], Result]) -> Result:
        async with everyone().using(token or "") as person:
            assert person.session
            found = await asyncio.to_thread(job, person.session)
            everyone().weigh(token or "")
            return found

    @router.post("/profiles")
    async def make(body: Body | None = None) -> dict[str, str]:
        """A new, empty profile. Whoever has its token can read it, and a lost token cannot be had again."""
        return {"token": everyone().add()}

    @router.post("/learn")
    async def learn(body: Text, token: Token) -> dict[str, str]:
        """Learn a finished text. No other route teaches."""

        def job(session: Session) -> str | None:
            session.learn(body.text)
            return session.save_error

        if await run(token, job):
            raise HTTPException(507, "the text is learned for now, but cannot be saved; check the server's disk")
        return {}

    @router.post("/forget")
    async def forget(body: Forgetting, token: Token) -> dict[str, list[str]]:
        """Forget some words with every sentence that has one, and some sentences. Gives the words that were known."""

        def job(session: Session) -> list[str]:
            for sentence in body.sentences:
                session.forget_sentence(sentence)
            return session.forget(*body.words) if body.words else []

        return {"words": await run(token, job)}

    @router.post("/block")
    async def block(body: Words, token: Token) -> dict[str, str]:
        """Never offer these."""
        await run(token, lambda session: session.block(*body.words))
        return {}

    @router.post("/unblock")
    async def unblock(body: Words, token: Token) -> dict[str, str]:
        await run(token, lambda session: session.unblock(*body.words))
        return {}

    @router.get("/profile", response_model=Stored)
    async def show(token: Token) -> Any:
        """All that is stored."""
        return await run(token, Session.export)

    @router.delete("/profile")
    async def erase(token: Token) -> dict[str, str]:
        """Erase the profile. Its token is unknown from then on."""
        await everyone().erase(token or "")
        return {}

    return router
