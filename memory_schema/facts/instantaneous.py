"""The facts that a memory publishes. Each class but Embedding is a node label in the graph.

`from_s` and `to_s` count along a timeline: Unix time for cameras with a clock, else seconds since
the recording or scene began. `recording` and `media_s` give the same start in media time.
"""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from memory_schema.intervals import Presence

WALL = "wall"

EVENT_KINDS = ("enter", "exit", "fall", "fight", "speech", "text")

CoverageState = Literal[
    "indexed", "sound_only", "damaged", "frozen", "black", "waiting", "never_recorded"
]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class Fact(Frozen):
    # Edge type -> (the field that holds the ids it leads to, their label). Edges carry nothing of
    # their own, so they are derived from these fields and cannot disagree with them.
    edges: ClassVar[dict[str, tuple[str, str]]] = {}

    id: str

    def links(self) -> list[tuple[str, str]]:
        """Return the (edge type, target id) of each edge that leaves this fact."""
        links = []
        for edge, (field, _) in self.edges.items():
            value = getattr(self, field)
            links += [(edge, id) for id in (value if isinstance(value, list) else [value]) if id]
        return links


class Placed(Fact):
    """A fact that starts at one frame of one camera."""

    camera: str
    timeline: str
    from_s: float
    recording: str
    media_s: float


class Timed(Placed):
    to_s: float

    @property
    def presence(self) -> Presence:
        return self.camera, (self.from_s, self.to_s)


class Camera(Fact):
    name: str
    aliases: list[str]
    zones: list[str]
    timeline: str
    tz: str
    # What is added to the times of its newest footage.
    offset_s: float


class Recording(Timed):
    """One file's worth of footage. Its id is the SHA-256 of the file."""

    time_source: str
    width_px: int
    height_px: int
    frame_rate: float


class Coverage(Timed):
    state: CoverageState


class Track(Placed):
    """One thing followed in one view. It never grows; its Sighting says how long it lasted."""

    label: str


class Keyframe(Timed):
    """A picture that stands for the whole view until the next one."""

    # Such as "street". Empty when no label is likely.
    place: str


class Region(Placed):
    """What part of a fixed view shows through one hour, such as grass. The box is in fractions."""

    label: str
    box_xyxy: list[float]
    confidence: float


class Triple(Timed):
    """A timed statement about a track, whose object is another track or else `value`."""

    edges = {"SUBJECT": ("subject", "Track"), "OBJECT": ("object", "Track")}

    subject: str
    predicate: str
    object: str = ""
    value: str = ""
    confidence: float


class Entity(Fact):
    """One person or thing, over all its tracks."""

    label: str
    description: str
    # Given by the user.
    name: str = ""


class PossiblySame(Fact):
    """Two entities that may be one. They stay two until the user merges them."""

    edges = {"CONCERNS": ("entities", "Entity")}

    entities: list[str]
    basis: str
    confidence: float


class Sighting(Timed):
    """One stay of an entity in one view: the link from a track to its entity."""

    edges = {"OF_TRACK": ("track", "Track"), "OF_ENTITY": ("entity", "Entity")}

    track: str
    entity: str
    label: str
    description: str
    confidence: float
    # Of its clothes or body. Empty unless the main colour is known.
    colours: list[str]
    moved: bool
    # Whether the arrival and the departure were seen, as against cut off by the footage.
    entered: bool
    exited: bool
    # A figure that never stirs, such as a mannequin.
    lifeless: bool
    # Why it is this entity (alone, geometry, scene, route, appearance or user), and the other
    # track that it was matched with.
    link_basis: str
    link_track: str
    link_confidence: float


class Event(Timed):
    edges = {"INVOLVES": ("entities", "Entity"), "SEEN_IN": ("tracks", "Track")}

    kind: str
    entities: list[str] = []
    tracks: list[str] = []
    description: str
    # Of speech that was transcribed, as an ISO 639-1 code.
    language: str = ""
    confidence: float


class Episode(Timed):
    """A stretch of activity in one view, at most ten minutes long."""

    edges = {"FEATURES": ("tracks", "Track")}

    tracks: list[str]
    summary: str


class Cooccurrence(Fact):
    """How much two kinds of thing shared one view in one hour. Sum rows for any longer period."""

    camera: str
    from_s: float
    first_label: str
    second_label: str
    pairs: int
    together_s: float


class Embedding(Fact):
    """The vector of a track or keyframe. Vectors of different spaces are never compared."""

    subject: str
    kind: Literal["track", "keyframe"]
    camera: str
    label: str
    space: str
    vector_f16: bytes


NODES: dict[str, type[Fact]] = {
    node.__name__: node
    for node in (
        Camera, Recording, Coverage, Track, Keyframe, Region, Triple,
        Entity, PossiblySame, Sighting, Event, Episode, Cooccurrence,
    )
}  # fmt: skip

# Edge type -> (label it leaves, label it leads to).
EDGES = {
    edge: (label, target)
    for label, node in NODES.items()
    for edge, (_, target) in node.edges.items()
}
