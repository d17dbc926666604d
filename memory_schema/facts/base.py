"""Base classes of facts."""

from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from memory_schema.geometry.intervals import Presence

WALL = "wall"

# How something is known: measured from the footage, derived by a rule, or asserted by a model.
Basis = Literal["observed", "rule", "model"]


class Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True, ser_json_bytes="base64", val_json_bytes="base64", validate_by_name=True
    )


def formerly(name: str) -> Any:
    """Annotate a field that format 1 stored under another name."""
    return Field(validation_alias=name)


class Fact(Frozen):
    # Edge type -> (the field that holds the ids it leads to, their label). Edges are derived from
    # these fields, so they cannot disagree with them.
    edges: ClassVar[dict[str, tuple[str, str]]] = {}

    id: str

    @property
    def edge_basis(self) -> Basis:
        """Say how the edges that leave this fact are known."""
        return "rule"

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


class Grounded(Fact):
    """A fact that may come from measurement, a rule or a vision model, and records which."""

    basis: Basis = "rule"

    @property
    def edge_basis(self) -> Basis:
        return self.basis
