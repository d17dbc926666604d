"""Calls that read the upper layers."""

from longtake.api.base import Base


class Story(Base):
    pass
