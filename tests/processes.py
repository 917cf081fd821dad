"""wholeword as a process of its own."""

import re
import subprocess
import sys
from contextlib import contextmanager


def command(*arguments):
    return [sys.executable, "-m", "wholeword", *map(str, arguments)]


def shell(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, check=False, **{"encoding": "utf-8"} | options)


@contextmanager
def started(arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(arguments, **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(model_path, *options):
    """The server's address and its process."""
    with started(command("serve", model_path, "--port", 0, *options)) as process:
        yield re.search(r"http://\S+", process.stderr.readline())[0], process
