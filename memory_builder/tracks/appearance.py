"""Describe a track in words: its colours, what it carries, and whether its label is right."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from memory_builder.tracks.trajectory import TrackSummary
from memory_schema.geometry.vectors import unpack
from memory_schema.settings.packs.common_sense import CommonSense, declared_concepts
from memory_schema.settings.packs.schema import LabelRule, Pack
from memory_schema.text.english import COLOURS, with_article
from ray_jobs.models.zero_shot import ZeroShotClassifier
from ray_jobs.tracking.colour_histogram import ColourNameParameters, colour_name_shares

_GARMENTS = ("jacket", "coat", "t-shirt", "shirt", "sweater", "dress", "suit", "vest")
_GARMENT = ZeroShotClassifier(
    {"": ["a shirtless person"]} | {kind: [f"a person wearing a {kind}"] for kind in _GARMENTS}
)
_UPPER = ZeroShotClassifier(
    {
        c: [f"a person wearing a {c} {kind}" for kind in ("jacket", "shirt", "sweater")]
        for c in COLOURS
    }
)
_LOWER = ZeroShotClassifier({colour: [f"a person wearing {colour} trousers"] for colour in COLOURS})
_CARRIED = ZeroShotClassifier(
    {"": ["a person", "a person walking", "a person standing", "a person with empty hands"]}
    | {
        thing: [f"a person carrying {with_article(thing)}"]
        for thing in ("backpack", "bag", "box", "umbrella", "suitcase")
    }
)


@dataclass(frozen=True)
class LifelessParameters:
    """A person who never stirs, though often sampled, may be a mannequin or a poster."""

    # Raising them counts briefly seen mannequins as people.
    min_duration_s: float = 10
    min_frames: int = 5
    # Raising it takes people who sit still for mannequins.
    max_stirred_share: float = 0.1


@dataclass(frozen=True)
class AppearanceParameters:
    lifeless: LifelessParameters = field(default_factory=LifelessParameters)
    colour_names: ColourNameParameters = field(default_factory=ColourNameParameters)
    # Raising it leaves more colours and carried objects unstated.
    min_attribute_probability: float = 0.55
    # Raising it gives fewer tracks a pack's finer label.
    min_finer_probability: float = 0.8
    # Raising it calls more garments a "top".
    min_garment_probability: float = 0.4
    # Added to each colour's share by the embedder and by the pixels, before the two are
    # multiplied. Raising one gives that source less say.
    embedder_smoothing: float = 0.01
    pixel_smoothing: float = 0.02
    garment: ZeroShotClassifier = _GARMENT
    upper_colour: ZeroShotClassifier = _UPPER
    lower_colour: ZeroShotClassifier = _LOWER
    carried: ZeroShotClassifier = _CARRIED


class TrackAttribute(NamedTuple):
    predicate: str
    value: str
    confidence: float


class Appearance(NamedTuple):
    description: str
    attributes: list[TrackAttribute]

    @property
    def colours(self) -> list[str]:
        """Return the colours, if the main one is known."""
        found = {each.predicate: each.value for each in self.attributes if each.value in COLOURS}
        return list(found.values()) if found.keys() - {"lower_colour"} else []


@cache
def _colour_classifier(label: str) -> ZeroShotClassifier:
    return ZeroShotClassifier({colour: [with_article(f"{colour} {label}")] for colour in COLOURS})


def is_lifeless(track: TrackSummary, params: LifelessParameters) -> bool:
    return (
        track.label == "person"
        and track.to_s - track.from_s >= params.min_duration_s
        and track.frames >= params.min_frames
        and not (track.moved or track.entered or track.exited)
        and track.stirred_frames < params.max_stirred_share * track.frames
    )


def lifeless_ids(tracks: Iterable[TrackSummary], params: LifelessParameters) -> set[str]:
    return {track.id for track in tracks if is_lifeless(track, params)}


def finer_labels(
    track: TrackSummary, rules: Iterable[tuple[str, LabelRule]], params: AppearanceParameters
) -> Iterator[TrackAttribute]:
    """Yield the labels that packs declare and that fit the track."""
    for name, rule in rules:
        if track.label in rule.of and track.vector_f16:
            classifier = ZeroShotClassifier({name: rule.like, "": rule.unlike})
            probability = classifier.chances(track.space, track.vector_f16)[name]
            if probability >= params.min_finer_probability:
                yield TrackAttribute("is_a", name, probability)


def label_rules(packs: Iterable[Pack]) -> tuple[tuple[str, LabelRule], ...]:
    return tuple(rule for pack in packs for rule in pack.labels.items())


def label_kinds(packs: Iterable[Pack]) -> dict[str, frozenset[str]]:
    """Return each term that common sense knows, with itself and all that it is a kind of."""
    concepts = [each for each in declared_concepts(packs) if each.relation == "is_a"]
    sense = CommonSense(concepts)
    return {each.subject: frozenset(sense.kinds(each.subject)) for each in concepts}


def describe_appearance(track: TrackSummary, params: AppearanceParameters) -> Appearance:
    if is_lifeless(track, params.lifeless):
        return Appearance("motionless figure", [])
    if not track.vector_f16:
        return Appearance(track.label, [])
    if track.label != "person":
        colour = _colour("colour", _colour_classifier(track.label), track, slice(None), params)
        return Appearance(" ".join([*(each.value for each in colour), track.label]), colour)

    garment, probability = params.garment.best(track.space, track.vector_f16)
    top = garment if probability >= params.min_garment_probability else "top"
    upper = (
        _colour("upper_colour", params.upper_colour, track, slice(0, 2), params) if garment else []
    )
    lower = _colour("lower_colour", params.lower_colour, track, slice(2, 3), params)
    thing, probability = params.carried.best(track.space, track.vector_f16)
    carries = thing and probability >= params.min_attribute_probability
    carried = [TrackAttribute("carries", thing, probability)] if carries else []
    clothes = [with_article(f"{colour.value} {top}") for colour in upper]
    clothes += [f"{colour.value} trousers" for colour in lower if garment not in ("dress", "")]
    words = ["person", *(["in", " and ".join(clothes)] if clothes else [])]
    words += [f"carrying {with_article(each.value)}" for each in carried]
    return Appearance(" ".join(words), [*upper, *lower, *carried])


def _colour(
    predicate: str,
    classifier: ZeroShotClassifier,
    track: TrackSummary,
    stripes: slice,
    params: AppearanceParameters,
) -> list[TrackAttribute]:
    """The embedder copes with coloured light but mixes up parts; the pixels do the reverse."""
    by_embedder = np.array(list(classifier.chances(track.space, track.vector_f16).values()))
    shares = colour_name_shares(unpack(track.colours_f16), params.colour_names)
    by_pixels = shares[stripes].mean(axis=0)
    both = (by_embedder + params.embedder_smoothing) * (by_pixels + params.pixel_smoothing)
    confidence = round(float(both.max() / both.sum()), 2)
    if confidence >= params.min_attribute_probability:
        return [TrackAttribute(predicate, COLOURS[both.argmax()], confidence)]
    return []
