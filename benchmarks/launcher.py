"""Run a command, then print a NUL and its cost. A child's peak memory starts at its parent's, so this one is small."""

import json
import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    began = time.monotonic()
    status = subprocess.call(sys.argv[1:])
    seconds, usage = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cost = {
        "seconds": seconds,
        "core_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss * 1024 / 1e6,
    }
    print("\0" + json.dumps(cost))
    sys.exit(status)
