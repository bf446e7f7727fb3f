"""A bounded memory that threads can share."""

from collections.abc import Hashable
from threading import RLock
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """The values that were last put in. Hold `lock` to read one and replace it in a single step."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self.lock = capacity, RLock()
        self._values: dict[Hashable, Value] = {}

    def get(self, key: Hashable) -> Value | None:
        with self.lock:
            return self._values.get(key)

    def put(self, key: Hashable, value: Value) -> None:
        with self.lock:
            self._values.pop(key, None)
            self._values[key] = value
            if len(self._values) > self._capacity:
                del self._values[next(iter(self._values))]
