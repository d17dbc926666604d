"""Settings of the episodic and semantic layers."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from memory_schema.settings.field_types import ConfigModel, Fraction


class StorySettings(ConfigModel):
    """Changing one of these redoes the episodic and semantic layers alone."""

    # Raising it joins separate events into one macro event.
    episode_pause_s: Annotated[float, Field(gt=0, le=600)] = 10.0
    # The change of meaning that ends a short macro event. Raising it makes them fewer and longer.
    episode_change: Fraction = 0.75
    # Raising it loses composite events that rest on doubtful triples.
    event_confidence: Fraction = 0.4


class CaptionSettings(ConfigModel):
    """Settings of the models that put footage into words."""

    describe: Literal["none", "auto", "all"] = "auto"
    captioner: str = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
    # For each hour of activity. Raising it costs the captioner's time in proportion.
    captions_per_hour: PositiveFloat = 240.0
    # Raising it lets the `vision` endpoint see more of each window, and costs tokens in proportion.
    vision_frames: Annotated[int, Field(ge=1, le=64)] = 8
    # The most that one run may spend, and the price of a million tokens in any one currency.
    vision_max_tokens: Annotated[int, Field(ge=0)] | None = None
    vision_price: NonNegativeFloat | None = None


class SemanticSettings(ConfigModel):
    # Embeds speech, signs and captions, so that search finds them by meaning.
    sentences: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    # After this long without being seen again, a habit counts half. Raising it keeps old ones.
    fade_days: PositiveFloat = 60.0
