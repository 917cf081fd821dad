"""The routes for typing and scoring.

They run on the event loop, since threads would only fight over Python's lock.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from fastapi import APIRouter, Request, Response

from wholeword.keyboard.accepting import Edit
from wholeword.keyboard.session import Session
from wholeword.model import Model
from wholeword.scoring.bits import WordScore, score_stream
from wholeword.serving.bodies import Accepting, Offer, PhraseOffer, Phrasing, Scanning, Text, Typing
from wholeword.serving.pacing import Pacer
from wholeword.serving.people import People, unknown_token
from wholeword.serving.profiles import Token

REPLACES = "Wholeword-Replaces"

_STEP_TOKENS = 32  # that are scored at once
_STEP_CHARACTERS = 600  # that are read at once
_FEW = 10  # suggestions; more are found on a thread


def keyboard_routes(model: Model, open_session: Callable[[], Session], people: People | None) -> APIRouter:
    router, pacer = APIRouter(), Pacer()

    async def read(session: Session, text: str) -> Session:
        if (unread := session.unread(text)) > _STEP_CHARACTERS:
            async with pacer.turns:
                end = max(0, len(text) - unread) + _STEP_CHARACTERS
                while end < len(text):
                    session.word_so_far(text[:end])
                    # Reading cannot stop inside a word, so there the steps double.
                    end += max(_STEP_CHARACTERS, session.unread(text[:end]))
                    await pacer.pause()
        pacer.note_key()
        return session

    @asynccontextmanager
    async def session_at(text: str, token: str | None) -> AsyncIterator[Session]:
        if token is None:
            with open_session() as session:
                yield await read(session, text)
        elif people is None:
            raise unknown_token()
        else:
            async with people.using(token) as person:
                assert person.session
                yield await read(person.session, text)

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
