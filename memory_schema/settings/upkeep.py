"""Settings of schedules and retention."""

from memory_schema.settings.kinds import Group


class Upkeep(Group):
    """These change no fact."""
