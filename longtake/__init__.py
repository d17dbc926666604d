"""Longtake: a versioned memory of long, multi-camera video."""

from longtake.memory import Memory
from memory_schema.errors import LongtakeError, UsageError

__all__ = ["LongtakeError", "Memory", "UsageError"]
