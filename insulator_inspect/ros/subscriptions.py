"""Subscriptions that follow their publishers' QoS and are read by the calling thread, not by an executor.

An executor costs a few tenths of a millisecond of Python for each message, and then a hand-over between threads.
"""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


def message_class(type_name: str) -> Any:
    module, _, name = type_name.rpartition("/")
    return getattr(import_module(module.replace("/", ".")), name)


def latched(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@dataclass(frozen=True)
class Wanted:
    type_name: str
    depth: int
    history: bool = False
    """Take what a latched publisher sent before we subscribed."""


@dataclass(frozen=True)
class Arrival:
    topic: str
    message: Any
    sent_ns: int
    received_ns: int
    sequence: int | None
    """The publisher's count of this message, where the middleware tells it and there is one publisher."""


class Subscriptions:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._context: Any = node.context.handle
        self._group = _HiddenFromExecutors()
        self._idle = node.create_guard_condition(lambda: None, self._group)
        self._open: dict[str, Any] = {}
        self._terms: dict[str, tuple[str, QoSProfile]] = {}
        self._shared: set[str] = set()

    def follow(self, wanted: dict[str, Wanted]) -> None:
        """Subscribe to these topics and no others. Of several ready at once, the last is read first."""
        for topic in self._open.keys() - wanted.keys():
            self._close(topic)
        for topic, want in wanted.items():
            offers = [info.qos_profile for info in self._node.get_publishers_info_by_topic(topic)]
            if not offers:
                continue
            (self._shared.add if len(offers) > 1 else self._shared.discard)(topic)
            terms = (want.type_name, _matching(offers, want))
            if terms != self._terms.get(topic):
                if topic in self._open:
                    self._close(topic)
                self._terms[topic] = terms
                self._open[topic] = self._node.create_subscription(
                    message_class(want.type_name), topic, lambda _: None, terms[1], callback_group=self._group
                )
        self._open = {topic: self._open[topic] for topic in reversed(wanted) if topic in self._open}

    def take(self, timeout_s: float) -> list[Arrival]:
        """Wait for a message, and return all that are there, in the order in which they were sent."""
        # A wait set cannot be empty, so it always holds a guard condition that nobody triggers.
        waits = rclpy_implementation.WaitSet(len(self._open), 1, 0, 0, 0, 0, self._context)
        waits.add_guard_condition(self._idle.handle)
        for subscription in self._open.values():
            waits.add_subscription(subscription.handle)
        waits.wait(int(timeout_s * 1e9))
        arrivals = []
        for index, (topic, subscription) in enumerate(self._open.items()):
            if waits.is_ready("subscription", index):
                for _ in range(subscription.qos_profile.depth):
                    if (taken := subscription.handle.take_message(subscription.msg_type, False)) is None:
                        break
                    message, info = taken
                    sequence = None if topic in self._shared else info.get("publication_sequence_number")
                    arrivals.append(
                        Arrival(topic, message, info["source_timestamp"], info["received_timestamp"], sequence)
                    )
        return sorted(arrivals, key=lambda arrival: arrival.sent_ns)

    def _close(self, topic: str) -> None:
        self._node.destroy_subscription(self._open.pop(topic))
        del self._terms[topic]


def _matching(offers: list[QoSProfile], want: Wanted) -> QoSProfile:
    """The strongest QoS that every publisher offers."""
    reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
    history = want.history and all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
    return QoSProfile(
        depth=want.depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if history else DurabilityPolicy.VOLATILE,
    )


class _HiddenFromExecutors(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> Any:
        return False
