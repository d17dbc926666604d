"""Settings of the reasoner."""

from memory_schema.settings.kinds import Group


class Reasoning(Group):
    """These change no fact."""
