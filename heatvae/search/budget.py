"""When a search must stop: at its deadline, or on Ctrl-C."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Budget:
    def __init__(self, seconds: float | None = None) -> None:
        self.started, self.seconds = time.monotonic(), seconds or math.inf
        self.interrupted = False

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def timed(self) -> bool:
        return math.isfinite(self.seconds)

    def spent(self, share: float = 1.0) -> bool:
        return self.interrupted or self.elapsed >= share * self.seconds

    @contextmanager
    def catching_interrupt(self) -> Iterator[None]:
        """The first Ctrl-C ends the search in good order, and a second one acts as usual."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def wind_up(*_: object) -> None:
            self.interrupted = True
            signal.signal(signal.SIGINT, usual)

        usual = signal.signal(signal.SIGINT, wind_up)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, usual)
