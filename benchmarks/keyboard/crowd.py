"""Many people type at one server: python -m benchmarks.keyboard.crowd MODEL TEXT"""

import asyncio
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from experiments.store import Row

PEOPLE, KEYS_PER_SECOND, SECONDS = 50, 5, 40
_LEARNED = 10_000  # characters in each profile
_SCORED = 100_000


class Client:
    """Bare HTTP, since a library's client would take much of the cores that it shares with the server."""

    def __init__(self) -> None:
        self.headers, self.errors = "Host: localhost\r\nContent-Type: application/json\r\n", 0

    async def connect(self, port: int) -> None:
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", port)

    async def post(self, route: str, **fields: Any) -> bytes:
        body = json.dumps(fields)
        self._writer.write(
            f"POST /{route} HTTP/1.1\r\n{self.headers}Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = await self._reader.readuntil(b"\r\n\r\n")
        self.errors += head.split()[1] != b"200"
        return await self._reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))


async def person(port: int, text: str, delay: float) -> tuple[Client, str, float]:
    await (client := Client()).connect(port)
    client.headers += f"Authorization: Bearer {json.loads(await client.post('profiles'))['token']}\r\n"
    await client.post("learn", text=text[:_LEARNED])
    return client, text[text.index("\n", _LEARNED) + 1 :], delay


async def typing(port: int, client: Client, text: str, delay: float, start: int) -> list[float]:
    """A key's time counts from when it was due. Each line is learned as it ends."""
    await client.connect(port)  # the last one may have been idle for too long
    due, times = time.monotonic() + delay, []
    for end in range(start, start + SECONDS * KEYS_PER_SECOND):
        await asyncio.sleep(max(0, due - time.monotonic()))
        await client.post("predict", text=text[:end])
        times.append(1000 * (time.monotonic() - due))
        if text[:end].endswith("\n"):
            await client.post("learn", text=text[:end].splitlines()[-1])
        due += 1 / KEYS_PER_SECOND
    return times


async def scoring(port: int, text: str) -> None:
    await (client := Client()).connect(port)
    while True:
        await client.post("score", text=text[:_SCORED])


async def rounds(port: int, process: int, text: str) -> Row:
    rng, found = random.Random(0), {}
    people = [
        await person(port, text[n * len(text) // (PEOPLE + 2) :], 0.2 + rng.random() / KEYS_PER_SECOND)
        for n in range(PEOPLE)
    ]
    for number, name in enumerate(("first", "scoring", "again")):
        beside = asyncio.create_task(scoring(port, text)) if name == "scoring" else None
        start = number * SECONDS * KEYS_PER_SECOND
        times = np.concatenate(await asyncio.gather(*(typing(port, *own, start) for own in people)))
        if beside:
            beside.cancel()
        memory = int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 1000
        errors = sum(client.errors for client, _, _ in people)
        found[name] = {
            "median_ms": np.median(times),
            "p99_ms": np.percentile(times, 99),
            "mb": memory,
            "errors": errors,
        }
    return found


def measure(model: str, text: str) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "wholeword", "serve", model, "--port", "0", "--profiles", folder]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                port = next(int(match[1]) for line in server.stderr if (match := re.search(r":(\d+)/", line)))
                return asyncio.run(rounds(port, server.pid, text))
            finally:
                server.kill()


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]).read_text("utf-8"))))
