"""The one way to keep something in memory: by name, for as long as its version stands."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

from cachetools import LRUCache


class Cache:
    """All users share the values, so check access before handing one on. The longest unused goes first."""

    def __init__(self, room: int, size_of: Callable[[Any], int] = lambda value: 1) -> None:
        self._kept: LRUCache[Hashable, tuple[object, Any]] = LRUCache(room, lambda pair: size_of(pair[1]))
        self._lock = threading.Lock()

    def get[Value](self, name: Hashable, version: object, compute: Callable[[], Value]) -> Value:
        """None is not kept."""
        with self._lock:
            known = self._kept.get(name)
        if known and known[0] == version:
            return known[1]
        if (value := compute()) is not None:
            self.put(name, version, value)
        return value

    def put(self, name: Hashable, version: object, value: object) -> None:
        with self._lock:
            self._kept[name] = version, value

    def last(self, name: Hashable) -> Any:
        """Of whichever version, to bring up to date."""
        with self._lock:
            return self._kept.get(name, (None, None))[1]
