"""Load a model when it is first wanted."""

from collections.abc import Callable
from functools import lru_cache
from threading import Lock
from typing import TypeVar

ModelT = TypeVar("ModelT")


def kept(load: Callable[..., ModelT]) -> Callable[..., ModelT]:
    """Load each model once, even when many threads ask for it at the same moment."""
    cached, lock = lru_cache(maxsize=2)(load), Lock()

    def get(*names: str) -> ModelT:
        with lock:
            return cached(*names)

    return get
