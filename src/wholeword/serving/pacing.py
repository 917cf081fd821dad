"""Keys come first: long work is cut into steps of a few milliseconds, which are taken while no key waits."""

import asyncio
import time

_LONG_JOBS = 4  # at once, which bounds their memory
_QUIET_SECONDS = 0.001  # without a key, which show that none is waiting
_TYPING_SECONDS = 1.0  # after a key, in which another is to be expected
_PATIENCE_SECONDS = 0.1  # after which a step is taken however many keys come


class Pacer:
    def __init__(self) -> None:
        self.turns, self._next = asyncio.Semaphore(_LONG_JOBS), asyncio.Lock()
        self._last_key = -_TYPING_SECONDS

    def note_key(self) -> None:
        self._last_key = time.monotonic()

    async def pause(self) -> None:
        """After a step. However many jobs there are, a key waits for one step at most."""
        async with self._next:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while (began := time.monotonic()) < deadline:
                await asyncio.sleep(_QUIET_SECONDS * (began - self._last_key < _TYPING_SECONDS))
                if self._last_key < began:
                    break
