"""Calls on the versions of a memory."""

from longtake.api.base import Base


class History(Base):
    pass
