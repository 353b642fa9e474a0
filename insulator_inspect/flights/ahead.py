"""Read and decode on other threads while the detector works."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, Queue
from typing import TypeVar

from insulator_inspect.core.frame import Event, Frame

Result = TypeVar("Result")
Job = Event | Callable[[], Event]
"""An event, or the costly work that makes one."""

_WORKERS = min(os.cpu_count() or 1, 4)
_LONGEST_BATCH = 256
_PATIENCE_S = 2


def ahead(jobs: Iterable[Event | Callable[[], Result]]) -> Iterator[Event | Result]:
    """The jobs' events, in order. Only a few pictures are held at a time, however slowly they are taken."""
    # Telemetry crosses in batches, each ending with a picture: a hand-over costs more than a small message does.
    batches: Queue[list[Event | Future[Result] | BaseException | None]] = Queue(_WORKERS)
    abandoned = threading.Event()

    def produce() -> None:
        batch: list[Event | Future[Result] | BaseException | None] = []
        try:
            with ThreadPoolExecutor(_WORKERS, "decode") as pool:
                for job in jobs:
                    batch.append(pool.submit(job) if callable(job) else job)
                    if isinstance(batch[-1], Future | Frame) or len(batch) == _LONGEST_BATCH:
                        batches.put(batch)
                        batch = []
                    if abandoned.is_set():
                        return
            batch.append(None)
        except BaseException as error:
            batch.append(error)
        if not abandoned.is_set():
            batches.put(batch)

    producer = threading.Thread(target=produce, name="read", daemon=True)
    producer.start()
    try:
        while True:
            for item in batches.get():
                if item is None:
                    return
                if isinstance(item, BaseException):
                    raise item
                yield item.result() if isinstance(item, Future) else item
    finally:
        abandoned.set()
        # The producer puts at most once more, so one free place lets it end.
        with suppress(Empty):
            batches.get_nowait()
        if not sys.is_finalizing():
            producer.join(_PATIENCE_S)  # An interpreter that ends while a decoder runs may abort.
