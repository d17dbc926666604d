"""What perception found in one file, in media time: seconds as a player shows them.

Boxes are (left, top, right, bottom) as fractions of the upright picture.
"""

from typing import Annotated, Literal

import numpy as np

from memory_schema.facts import Frozen
from memory_schema.facts.base import formerly
from memory_schema.geometry.intervals import Interval
from memory_schema.record import Part

# `carried` marks a file's first frame when it equals the previous file's last: no model ran on it.
SampleReason = Literal["first", "cut", "motion", "base", "idle", "carried"]
# How the detector saw a sampled frame: at full size, at a small size, or not at all.
DetectorPass = Literal["full", "small", "none"]
# A small pass finds things whose longer side is at least this share of the picture.
MIN_SMALL_PASS_SIZE = 0.2

# Columns and rows of the grid over which change is recorded, and how often sound is measured.
MOTION_GRID = (16, 12)
LOUDNESS_HZ = 50

# The evidence at which a mover is as likely real as not. A frame gives at most 1. Raising it
# overlooks brief movers; lowering it lets rain and ripples forbid a denial.
EVEN_EVIDENCE = 3.0


class Sample(Frozen):
    at_s: float
    reason: SampleReason
    # CRC-32 of a grid of its pixels, to prove that a citation reopens this very frame.
    checksum: int
    # How far the whole picture slid since the previous sample, as when the camera pans.
    shift_xy: tuple[float, float] = (0.0, 0.0)
    detector_pass: Annotated[DetectorPass, formerly("look")] = "full"

    def could_show(self, box_xyxy: np.ndarray, min_size: float = MIN_SMALL_PASS_SIZE) -> bool:
        """Say whether the detector's look at this frame could have found a thing of this size."""
        if self.detector_pass == "small":
            return bool((box_xyxy[2:] - box_xyxy[:2]).max() >= min_size)
        return self.detector_pass == "full"


class Tracklet(Frozen):
    """An unbroken run of detections that is very likely one thing."""

    label: str
    times_s: list[float]
    boxes_xyxy: list[list[float]]
    scores: list[float]
    # The last box holds until the detector next looks there, because nothing changed in between.
    until_s: float
    # The frames in which its pixels changed with nobody else in the way.
    stirred_frames: int
    colours_f16: bytes
    # Empty when the tracklet is too short or faint to be worth embedding.
    vector_f16: bytes
    # From the re-identification model, if one is set.
    reid_f16: Annotated[bytes, formerly("look_f16")]
    # How good a view the vector was made from.
    crop_quality: float

    def boxes(self) -> np.ndarray:
        return np.array(self.boxes_xyxy)


class Mover(Frozen):
    """Something that differs from the background and moves, whatever it is."""

    times_s: list[float]
    boxes_xyxy: list[list[float]]
    # How much each frame shows that it is one lasting thing, and not rain, ripples or noise.
    evidence: list[float]
    # Whether its place still differed from the background when it had stopped moving.
    stayed: bool


def mover_probability(evidence: float, even_evidence: float = EVEN_EVIDENCE) -> float:
    """Return the chance that frames with this much evidence in all show a real thing."""
    return round(1 - 1 / (1 + (evidence / even_evidence) ** 6), 2)


class ViewSegment(Frozen):
    """A stretch in which the camera points one way."""

    start_s: float
    end_s: float
    # Its first and last picture's coarse edges; `is_same_view` compares them.
    first_signature: bytes
    last_signature: bytes


class OcrLine(Frozen):
    """Text read in the picture."""

    text: str
    confidence: float
    box_xyxy: list[float]


class SceneEmbedding(Frozen):
    at_s: float
    vector_f16: bytes
    lines: list[OcrLine]


class CropEmbedding(Frozen):
    """The vector of part of one frame: a person whose posture has changed, or a fixed region."""

    at_s: float
    kind: Literal["posture", "region"]
    box_xyxy: list[float]
    vector_f16: bytes


class ActionScore(Frozen):
    label: str
    log_odds: float


class ActionClip(Frozen):
    """The action model's scores for a group of people over about two seconds."""

    start_s: float
    end_s: float
    box_xyxy: list[float]
    scores: list[ActionScore]
    # Vectors of its middle frame, close up and whole. None unless a fight seems possible.
    stills_f16: list[bytes]


class FootageGap(Frozen):
    state: Literal[
        "damaged", "frozen", "black", "blocked", "blurred", "never_recorded", "sound_only", "erased"
    ]
    start_s: float
    end_s: float


class TextCue(Frozen):
    """A timed line of subtitles or speech."""

    start_s: float
    end_s: float
    text: str
    language: str = ""
    confidence: float = 1.0


class Detection(Frozen):
    label: str
    score: float
    box_xyxy: tuple[float, float, float, float]


class PacketSizes(Frozen):
    """The size of a group of pictures' usual packet, and of those in its largest run."""

    usual_bytes: float
    run_bytes: float


class SamplerState(Frozen):
    """The sampler's state at the end of a file."""

    thumbnail: bytes
    width_px: int
    since_sample_s: float
    since_change_s: float
    # Of the latest groups in which nothing moved.
    still: list[PacketSizes] = []


class StreamState(Frozen):
    """What the next file of the same stream starts from."""

    background: SamplerState
    detections: list[Detection]
    since_keyframe_s: float


class SyncSignals(Frozen):
    """Cheap measurements that let two recordings be aligned in time."""

    motion_times_s: list[float] = []
    # One MOTION_GRID of bytes for each of those times: how much of each cell changed.
    motion: bytes = b""
    # One byte for each 1/LOUDNESS_HZ s. Empty without sound.
    loudness: bytes = b""

    def motion_grids(self) -> np.ndarray:
        return np.frombuffer(self.motion, np.uint8).reshape(-1, *MOTION_GRID[::-1])


class DecodeSummary(Frozen):
    """What decoding finds out about a file, without any model."""

    duration_s: float
    # When the last frame ends. Sound or a damaged tail may go on after it.
    pictured_s: float
    width_px: int
    height_px: int
    frame_rate: float
    gaps: list[FootageGap]
    # What is wrong with the file, in words. Empty if nothing is.
    damage: str
    cues: list[TextCue]
    signals: SyncSignals
    # The stretches that were decoded and searched for movers. The rest was skipped as still.
    examined: list[Interval] = []
    # The share of the picture in which a mover would have shown above noise, ripples and shake.
    clarity: float = 1.0


class Observations(Frozen):
    recording: str
    reading: DecodeSummary
    samples: list[Sample]
    tracklets: list[Tracklet]
    scenes: list[SceneEmbedding]
    crops: Annotated[list[CropEmbedding], formerly("glances")]
    clips: list[ActionClip]
    speech: list[TextCue]
    end_state: Annotated[StreamState | None, formerly("handover")]
    movers: list[Mover] = []
    views: list[ViewSegment] = []


class SampledFrames(Part):
    """Consecutive files of one camera, with the models and settings that looked at them."""

    embedder: str
    reid: str
    settings_json: str
    labels: list[str]
    observed: list[Observations]
