"""Find the stretches in which a picture shows nothing of the scene: blank, bars or frozen."""

from typing import Literal

import numpy as np

from memory_schema.observations import Gap

# A live sensor's noise changes most pixels from one keyframe to the next, even in an empty room.
# An encoder given the same picture again changes few.
_KEYFRAME_SHARE = 0.25
_BETWEEN_SHARE = 0.01
# Without a keyframe to judge by, only a picture that is bit for bit the same this long is frozen.
_IDENTICAL_S = 8.0
_BLANK_RANGE = 12


def _is_blank(thumbnail: np.ndarray) -> bool:
    """One flat colour, but for a caption along the top or the bottom, such as a clock."""
    margin = len(thumbnail) // 8
    return int(np.ptp(thumbnail[margin:-margin])) <= _BLANK_RANGE


def _is_colour_bars(thumbnail: np.ndarray) -> bool:
    top = thumbnail[2 : len(thumbnail) // 2 : 4]
    if np.ptp(top, axis=0).max() > _BLANK_RANGE:
        return False
    steps = np.abs(np.diff(top[0].astype(int)))
    return bool((steps > _BLANK_RANGE).sum() >= 5 and (steps <= 2).mean() > 0.85)


def _share_changed(before: np.ndarray, after: np.ndarray) -> float:
    # Pixels crushed to black or burnt to white have no noise to show.
    lit = (before > 12) & (before < 243)
    return float((before != after)[lit].mean()) if lit.any() else 1.0


class Health:
    """Every stretch is kept, however short: it may go on in the next file."""

    def __init__(self) -> None:
        self._gaps: list[Gap] = []
        self._dead: tuple[Literal["black", "frozen"], float] | None = None
        self._specks: np.ndarray | None = None
        self._key_specks: np.ndarray | None = None
        self._still_since_s = self._identical_since_s = 0.0
        self._proven = False

    def watch(
        self, time_s: float, thumbnail: np.ndarray, specks: np.ndarray, key: bool, moving: bool
    ) -> None:
        state: Literal["black", "frozen"] | None = None
        if _is_blank(thumbnail):
            state = "black"
        elif _is_colour_bars(thumbnail):
            state = "frozen"
        if state != (self._dead and self._dead[0]):
            self._end_dead(time_s)
            self._dead = (state, time_s) if state else None

        before, limit = (
            (self._key_specks, _KEYFRAME_SHARE) if key else (self._specks, _BETWEEN_SHARE)
        )
        same = self._specks is not None and np.array_equal(self._specks, specks)
        if (
            moving
            or state
            or before is None
            or not (same or _share_changed(before, specks) < limit)
        ):
            self._end_still(time_s)
        else:
            self._proven |= key
            if not same and time_s - self._identical_since_s >= _IDENTICAL_S:
                self._proven = True
            if not same:
                self._identical_since_s = time_s
        self._specks = specks
        if key:
            self._key_specks = specks

    def finish(self, end_s: float) -> list[Gap]:
        self._end_dead(end_s)
        self._end_still(end_s)
        return self._gaps

    def _end_dead(self, time_s: float) -> None:
        if self._dead:
            self._gaps.append(Gap(state=self._dead[0], start_s=self._dead[1], end_s=time_s))

    def _end_still(self, time_s: float) -> None:
        identical = self._specks is not None and time_s - self._identical_since_s >= _IDENTICAL_S
        if self._proven or identical:
            self._gaps.append(Gap(state="frozen", start_s=self._still_since_s, end_s=time_s))
        self._still_since_s = self._identical_since_s = time_s
        self._proven = False
