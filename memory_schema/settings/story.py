"""Settings of the episodic and semantic layers."""

from typing import Annotated

from pydantic import (
    Field,
)

from memory_schema.settings.kinds import Group


class Story(Group):
    """Changing one of these redoes the episodic and semantic layers alone."""

    # Raising it joins separate happenings into one episode.
    episode_pause_s: Annotated[float, Field(gt=0, le=600)] = 10.0
