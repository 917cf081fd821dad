"""The profiles in a folder, each known by its token, and the sessions that are open on them."""

import asyncio
import secrets
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from starlette.exceptions import HTTPException

from wholeword.errors import WholewordError
from wholeword.keyboard.session import Session

MAX_PROFILES = 10_000
MAX_SESSIONS = 100
MAX_OPEN_BYTES = 100_000_000  # of the open sessions' files; a session takes some twelve times its file in memory
IDLE_SECONDS = 1800

_PRETRAINED_BYTES = 6_000_000  # what a session's attention cache counts as


@dataclass
class Person:
    session: Session | None = None
    size: int = 0
    users: int = 0  # requests that have it or wait for it
    used: float = 0.0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class People:
    """Only the event loop touches it. A file is named by its token's hash, from which the token cannot be had."""

    def __init__(self, folder: Path, open_session: Callable[[Path], Session], has_pretrained: bool) -> None:
        self._folder, self._open_session = folder, open_session
        self._overhead, self._people = _PRETRAINED_BYTES * has_pretrained, OrderedDict[Path, Person]()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._count = sum(1 for _ in folder.glob("*.profile"))
        except OSError as error:
            raise WholewordError(
                f"cannot keep profiles in {folder}: {error.strerror}; choose another folder"
            ) from error

    def add(self) -> str:
        if self._count >= MAX_PROFILES:
            raise HTTPException(507, f"this server has its {MAX_PROFILES:,} profiles; erase some")
        token = secrets.token_urlsafe(32)
        try:
            self._path(token).touch(mode=0o600, exist_ok=False)
        except OSError as error:
            raise HTTPException(507, f"cannot make a profile: {error.strerror}") from error
        self._count += 1
        return token

    @asynccontextmanager
    async def using(self, token: str, opens: bool = True) -> AsyncIterator[Person]:
        """One person's requests take turns."""
        person = self._people.setdefault(path := self._path(token), Person())
        self._people.move_to_end(path)
        person.users += 1
        try:
            async with person.lock:
                if person.session is None and not path.exists():
                    raise unknown_token()
                if person.session is None and opens:
                    person.session = await asyncio.to_thread(self._open_session, path)
                    self.weigh(token)
                yield person
        finally:
            person.users, person.used = person.users - 1, time.monotonic()
            if person.session is None and not person.users:
                del self._people[path]
            self.make_room()

    def weigh(self, token: str) -> None:
        self._people[self._path(token)].size = self._path(token).stat().st_size + self._overhead

    async def erase(self, token: str) -> None:
        """A damaged profile can be erased too."""
        async with self.using(token, opens=False) as person:
            if person.session:
                await asyncio.to_thread(person.session.clear)
                person.session.close()
            person.session, path = None, self._path(token)
            for own in self._folder.glob(path.name + "*"):  # with SQLite's journal, if a kill left one
                own.unlink()
            self._count -= 1

    def make_room(self) -> None:
        """Close the sessions that were used longest ago. Their profiles stay."""
        size, stale = sum(person.size for person in self._people.values()), time.monotonic() - IDLE_SECONDS
        for path, person in list(self._people.items()):
            if len(self._people) <= MAX_SESSIONS and size <= MAX_OPEN_BYTES and person.used > stale:
                break
            if person.session and not person.users:
                person.session.close()
                size -= self._people.pop(path).size

    def _path(self, token: str) -> Path:
        return self._folder / f"{sha256(token.encode()).hexdigest()}.profile"


def unknown_token() -> HTTPException:
    detail = "give a token from POST /profiles, as Authorization: Bearer TOKEN"
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
