"""`wholeword serve`"""

import gc
import logging
import os
import socket
import sys
from pathlib import Path

import click

import wholeword
from wholeword.cli.common import (
    block_option,
    encoding_option,
    fuzzy_option,
    known_only_option,
    model_argument,
    offensive_option,
)
from wholeword.errors import WholewordError, check_installed

_MOST_CONNECTIONS = 500  # which bounds the memory that waiting requests hold
_SECONDS_TO_FINISH = 2  # for requests under way when the server is told to stop


@click.command()
@model_argument
@click.option("--profiles", type=click.Path(path_type=Path), metavar="DIR", help="Keep a profile for each person here.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 takes any free port.")
@click.option(
    "--host", default="127.0.0.1", help="The address to listen on. Anyone who can reach it can use the model."
)
@click.option("--allow-host", metavar="NAME", multiple=True, help="Another name for this server. Repeatable.")
@click.option("--allow-origin", metavar="URL", multiple=True, help="A site whose pages may call it. Repeatable.")
@block_option
@known_only_option
@fuzzy_option
@offensive_option
@encoding_option
def serve(
    model: str,
    profiles: Path | None,
    port: int,
    host: str,
    allow_host: tuple[str, ...],
    allow_origin: tuple[str, ...],
    block: Path | None,
    known_only: bool,
    fuzzy: bool,
    offensive: bool,
    encoding: str | None,
) -> None:
    """Serve a typing page and an HTTP API on this machine."""
    for package in ("fastapi", "fastapi_offline", "uvicorn"):
        check_installed(package, "serve", "run pip install '.[serve]' in wholeword's folder")
    import uvicorn

    from wholeword.serving.app import make_app

    if strange := [origin for origin in allow_origin if "://" not in origin]:
        raise WholewordError(f"{strange[0]} is not an origin; give one such as http://localhost:5173")
    is_everywhere, is_ipv6 = host in ("0.0.0.0", "::"), ":" in host
    hosts, blocked = [*allow_host, *[host] * (not is_everywhere)], wholeword.Blocklist(block or (), encoding)
    loaded = wholeword.load(model)
    app = make_app(
        loaded,
        hosts=hosts,
        origins=allow_origin,
        profiles=profiles,
        blocked=blocked,
        known_only=known_only,
        fuzzy=fuzzy,
        offensive=offensive,
    )
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise WholewordError(f"cannot listen on {host}:{port}: {reason}; choose another --port or --host") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    with loaded.session() as session:  # so that no request waits for kernels and tables
        session.learn("a b")
        session.predict("a zq")
    gc.freeze()  # a full collection would stall every typist
    name = "localhost" if is_everywhere else f"[{host}]" if is_ipv6 else host
    print(f"serving on http://{name}:{listener.getsockname()[1]}/ until Ctrl-C", file=sys.stderr, flush=True)
    options = uvicorn.Config(app, access_log=False, log_level="warning", limit_concurrency=_MOST_CONNECTIONS, ws="none")
    options.timeout_graceful_shutdown = _SECONDS_TO_FINISH
    server = uvicorn.Server(options)
    # Each request that is cut off would print a traceback.
    logging.getLogger("uvicorn.error").addFilter(lambda _: not server.should_exit)
    server.run([listener])
