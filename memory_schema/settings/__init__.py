"""Every setting, grouped by the stage whose output it changes."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    SecretStr,
    ValidationError,
    model_validator,
)

from memory_schema.durations import parse_duration_s
from memory_schema.errors import UsageError

EMBEDDED = "embedded"
# Turns off an optional model role.
OFF = "none"
MODEL_ROLES = ("detector", "embedder", "actions", "speech", "reid")


def _zone_name(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        spelled = {zone.lower(): zone for zone in available_timezones()}
        if match := spelled.get(name.strip().lower().replace(" ", "_")):
            return match
    raise ValueError(f"{name!r} is no time zone; use a name such as Europe/Berlin or UTC")


def _store_address(address: str) -> str:
    if urlsplit(address).password:
        raise ValueError("keep the password out of the address; it has a setting of its own")
    return address


def _name_pattern(pattern: str) -> str:
    try:
        groups = set(re.compile(pattern).groupindex)
    except re.error as error:
        raise ValueError(f"not a regular expression ({error})") from None
    if not ("camera" in groups or "epoch" in groups or {"year", "month", "day", "hour"} <= groups):
        raise ValueError("name a group camera, epoch, or all of year, month, day and hour")
    return pattern


ZoneName = Annotated[str, AfterValidator(_zone_name)]
Seconds = Annotated[
    float, BeforeValidator(lambda given: parse_duration_s(given) if type(given) is str else given)
]
Fraction = Annotated[float, Field(ge=0, le=1)]
_Three = tuple[float, float, float]
_Four = tuple[float, float, float, float]
Polygon = Annotated[list[tuple[float, float]], Field(min_length=3)]


class Group(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class CameraSettings(Group):
    name: str | None = None
    aliases: list[str] = []
    tz: ZoneName | None = None
    offset: Seconds = 0.0
    # Corners as fractions of the picture, or in its pixels when any number is above 1.
    zones: dict[str, Polygon] = {}
    # Either puts this view on a ground plan, in metres, that other cameras share: a homography
    # from pixels to the plan, or a calibration K[R|t] from the world, whose ground is z = 0.
    homography: tuple[_Three, _Three, _Three] | None = None
    calibration: tuple[_Four, _Four, _Four] | None = None

    def to_plan(self) -> np.ndarray | None:
        if self.calibration:
            return np.linalg.inv(np.array(self.calibration)[:, [0, 1, 3]])
        return np.array(self.homography) if self.homography else None

    @model_validator(mode="after")
    def _is_invertible(self) -> Self:
        if self.homography and self.calibration:
            raise ValueError("give a homography or a calibration, not both")
        # NumPy's error for a singular matrix is a ValueError, and so is reported like any other.
        if (matrix := self.to_plan()) is not None:
            np.linalg.inv(matrix)
        return self


class Perception(Group):
    """Changing one of these repeats inference."""

    detector: str = "facebook/detr-resnet-50"
    embedder: str = "google/siglip2-base-patch16-224"
    actions: str = "microsoft/xclip-base-patch32"
    speech: str = "openai/whisper-base"
    reid: str = OFF
    read_text: bool = True
    # Further actions to look for, such as "waving". With any, lone people are watched too.
    action_labels: Annotated[
        list[Annotated[str, Field(min_length=1, max_length=80)]], Field(max_length=50)
    ] = []
    # Raising either rate costs detector time in proportion.
    base_fps: PositiveFloat = 1.0
    motion_fps: PositiveFloat = 8.0
    # Raising it delays noticing a change too slow or faint to count as motion.
    idle_every_s: PositiveFloat = 30.0
    # Grey levels. Raising it misses low-contrast movers; lowering it mistakes noise for motion.
    motion_contrast: PositiveFloat = 14.0
    # Raising it finds smaller things, and costs detector time in proportion.
    detector_pixels: Annotated[int, Field(ge=4096)] = 640 * 480
    # Raising it breaks tracks where a thing is half hidden.
    detection_score: Fraction = 0.5
    # Raising it leaves fewer pictures of a changing scene for search.
    keyframe_every_s: PositiveFloat = 5.0


class Tracking(Group):
    """Changing one of these redoes the stages after perception, with no inference."""

    # Raising it loses faint or brief visitors; lowering it lets the detector's mistakes in.
    track_score: Fraction = 0.9
    # Raising it joins more walks across an occlusion, and more strangers who look alike.
    hidden_s: PositiveFloat = 6.0
    # The same, for a thing that stays where it is.
    hidden_still_s: Annotated[float, Field(gt=0, le=3600)] = 600.0
    # Log-odds. Raising it misses fights and other actions; lowering it finds them in crowds.
    action_odds: float = 0.5
    # The cosine at which the `reid` model's vectors are one person. Lowering it merges strangers.
    reid_same: Fraction = 0.75
    # Raising it joins separate happenings into one episode.
    episode_pause_s: Annotated[float, Field(gt=0, le=600)] = 10.0


GroupT = TypeVar("GroupT", bound=Group)


class Settings(Perception, Tracking):
    tz: ZoneName | None = None
    cameras: dict[str, CameraSettings] = {}
    pattern: Annotated[str, AfterValidator(_name_pattern)] | None = None

    graph: Annotated[str, AfterValidator(_store_address)] = EMBEDDED
    graph_user: str = "neo4j"
    graph_password: SecretStr | None = None
    vectors: Annotated[str, AfterValidator(_store_address)] = EMBEDDED
    vectors_api_key: SecretStr | None = None

    device: Literal["auto", "cpu", "cuda"] = "auto"
    engine: Literal["auto", "inline", "ray"] = "auto"
    ray_address: str | None = None
    workers: Annotated[int, Field(ge=1)] | None = None

    # Raising it lets a hung decoder hold up the run for longer.
    decode_deadline_s: PositiveFloat = 60.0
    # How long a file must rest before it counts as fully written. Raising it delays fresh files.
    settle_s: Annotated[float, Field(ge=0)] = 3.0

    def only(self, group: type[GroupT]) -> GroupT:
        return group.model_validate(self.model_dump(include=set(group.model_fields)))

    def camera(self, *names: str) -> CameraSettings:
        """Return the `cameras` section headed by, or giving, one of these names."""
        wanted = {name.casefold() for name in names}
        for heading, section in self.cameras.items():
            if wanted & {heading.casefold(), (section.name or heading).casefold()}:
                return section
        return CameraSettings()


def load_settings(
    toml: Path, remembered: Mapping[str, Any], flags: Mapping[str, Any] | None = None
) -> Settings:
    """Layer flags over `LONGTAKE_*`, over the TOML file, over what the memory was built with."""
    try:
        written = tomllib.loads(toml.read_text("utf-8-sig")) if toml.exists() else {}
    except ValueError as error:
        raise UsageError(f"{toml} is not valid TOML in UTF-8: {error}") from None
    environment = {
        name: value
        for name in Settings.model_fields
        if (value := os.environ.get(f"LONGTAKE_{name.upper()}"))
    }
    given = {name: value for name, value in (flags or {}).items() if value is not None}
    try:
        return Settings.model_validate({**remembered, **written, **environment, **given})
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        cause = "there is no such setting" if problem["type"] == "extra_forbidden" else None
        cause = cause or problem["msg"].removeprefix("Value error, ")
        raise UsageError(f"Setting {name}: {cause}.") from None
