import itertools
import threading

import pytest

from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.telemetry import FixLost
from insulator_inspect.flights.ahead import ahead


def test_work_and_ready_events_keep_their_order():
    jobs = (FixLost(n) if n % 7 else lambda n=n: FixLost(n) for n in range(2000))
    assert list(ahead(jobs)) == [FixLost(n) for n in range(2000)]


def test_an_error_comes_after_the_events_before_it():
    def jobs():
        yield FixLost(1)
        raise FlightError("the card was pulled")

    events = ahead(jobs())
    assert next(events) == FixLost(1)
    with pytest.raises(FlightError, match="pulled"):
        next(events)


def test_an_endless_flight_is_read_only_a_little_ahead_and_ends_when_abandoned():
    numbers, before = itertools.count(), set(threading.enumerate())
    events = ahead(lambda: FixLost(0) for _ in numbers)
    next(events)
    threads = set(threading.enumerate()) - before
    events.close()
    for thread in threads:
        thread.join(30)
        assert not thread.is_alive()
    assert next(numbers) < 10
