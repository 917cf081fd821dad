"""The routes for typing and scoring.

They run on the event loop: threads would only fight over Python's lock. So long work is cut into steps of a few
milliseconds, between which other people's keys are answered.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from wholeword.keyboard.accepting import Edit
from wholeword.keyboard.session import Session
from wholeword.model import Model
from wholeword.scoring.bits import WordScore, score_stream
from wholeword.serving.bodies import Accepting, Offer, PhraseOffer, Phrasing, Scanning, Text, Typing
from wholeword.serving.people import People, Person, unknown_token
from wholeword.serving.profiles import token_of
from wholeword.text.tokenizer import shared_length

REPLACES = "Wholeword-Replaces"

_STEP_TOKENS = 32  # that are scored at once
_STEP_CHARACTERS = 600  # that are read at once
_STEP_SECONDS = 0.004
_BUSY_SECONDS = 1.0  # after a key, for which long work leaves the loop free half the time
_FEW = 10  # suggestions; more are found on a thread
_LONG_JOBS = 4  # at once, which bounds their memory


class Pacer:
    def __init__(self) -> None:
        self.last_key, self.turns = -_BUSY_SECONDS, asyncio.Semaphore(_LONG_JOBS)
        self._free_until = 0.0

    async def pause(self) -> None:
        """After a step. However many jobs there are, their steps come apart."""
        now = time.monotonic()
        is_busy = now - self.last_key < _BUSY_SECONDS
        self._free_until = max(now, self._free_until + _STEP_SECONDS) + _STEP_SECONDS if is_busy else 0
        await asyncio.sleep(max(0, self._free_until - now))


def keyboard_routes(model: Model, open_session: Callable[[], Session], people: People | None) -> APIRouter:
    router, pacer = APIRouter(), Pacer()
    Token = Annotated[str | None, Depends(token_of)]

    async def read(person: Person, text: str) -> Session:
        assert person.session
        if len(text) - (known := shared_length(person.text, text)) > _STEP_CHARACTERS:
            async with pacer.turns:
                for end in range(known + _STEP_CHARACTERS, len(text), _STEP_CHARACTERS):
                    person.session.word_so_far(text[:end])
                    await pacer.pause()
        else:
            pacer.last_key = time.monotonic()
        person.text = text
        return person.session

    @asynccontextmanager
    async def session_at(text: str, token: str | None) -> AsyncIterator[Session]:
        if token is None:
            with open_session() as session:
                yield await read(Person(session), text)
        elif people is None:
            raise unknown_token()
        else:
            async with people.using(token) as person:
                yield await read(person, text)

    def edit(session: Session, body: Typing, suggestion: str) -> dict[str, Edit]:
        return {} if body.after is None else {"edit": session.accept(body.text, body.after, suggestion)}

    @router.post("/predict", response_model=list[Offer], response_model_exclude_none=True)
    async def predict(body: Typing, token: Token, response: Response) -> Any:
        """The k likeliest words, given all the text before the cursor.

        The header `Wholeword-Replaces` says how many code points at the end of the text each one replaces.
        """
        async with session_at(body.text, token) as session:

            def offers() -> list[dict[str, Any]]:
                return [vars(own) | edit(session, body, own.word) for own in session.predict(body.text, body.k)]

            response.headers[REPLACES] = str(len(session.word_so_far(body.text)))
            return offers() if body.k <= _FEW else await asyncio.to_thread(offers)

    @router.post("/phrases", response_model=list[PhraseOffer], response_model_exclude_none=True)
    async def phrases(body: Phrasing, token: Token) -> Any:
        """Up to k continuations of several words."""
        async with session_at(body.text, token) as session:
            found = await asyncio.to_thread(session.phrases, body.text, body.k)
            return [vars(own) | edit(session, body, own.text) for own in found]

    @router.post("/next-characters")
    async def next_characters(body: Scanning, token: Token) -> dict[str, float]:
        """Each character's probability, likeliest first. The key "" stands for all those that are not listed."""
        async with session_at(body.text, token) as session:
            found = session.next_characters(body.text)
        if body.k is None:
            return found
        listed = dict([pair for pair in found.items() if pair[0]][: body.k])
        return listed | {"": max(0.0, 1 - sum(listed.values()))}

    @router.post("/accept")
    async def accept(body: Accepting, token: Token) -> Edit:
        """The edit that taking a word or a phrase makes, given the text before the cursor and after it."""
        async with session_at(body.text, token) as session:
            return session.accept(body.text, body.after, body.suggestion)

    @router.post("/score", response_model=list[WordScore])
    async def score(body: Text, request: Request) -> Response:
        """The bits of each word, punctuation mark and line end. Offsets count code points of the text in NFC."""
        rows = []
        async with pacer.turns:
            for row in score_stream(model.network, [body.text], chunk=_STEP_TOKENS):
                rows.append(json.dumps(vars(row)))
                if len(rows) % _STEP_TOKENS == 0:
                    await pacer.pause()
                    if await request.is_disconnected():
                        break
        return Response(f"[{','.join(rows)}]", media_type="application/json")

    return router
