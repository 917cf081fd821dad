"""Let training end its step and save, when Ctrl-C or SIGTERM comes."""

import signal
import threading
from types import FrameType
from typing import Self

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Interrupts:
    """Before the first step there is nothing to save, so until then a signal ends the command at once."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._is_training = False

    def should_stop(self) -> bool:
        self._is_training = True
        return self.received is not None

    def __enter__(self) -> Self:
        is_main = threading.current_thread() is threading.main_thread()
        # nohup sets SIGHUP to be ignored, and that must hold.
        taken = [s for s in _SIGNALS if is_main and (s.name != "SIGHUP" or signal.getsignal(s) != signal.SIG_IGN)]
        self._before = {number: signal.signal(number, self._handle) for number in taken}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def _handle(self, number: int, _: FrameType | None) -> None:
        self.received = self.received or number
        if not self._is_training:
            raise KeyboardInterrupt
