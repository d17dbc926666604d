"""Time phrases: read from a question, then laid on one camera's timeline."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from memory_schema.facts import WALL, Camera
from memory_schema.intervals import Interval
from reasoner.lexicon import NUMBERS

_DAY_S = 86400
_UNITS_S = {"s": 1, "m": 60, "h": 3600}
_MONTHS = {name.lower()[:3]: number for number, name in enumerate(calendar.month_abbr) if name}

_COUNT = rf"(?:\d+(?:\.\d+)?|{'|'.join(NUMBERS)}|half an?|an?)"
_UNIT = r"(?:seconds?|secs?|minutes?|mins?|hours?|hrs?)"
_LENGTH = rf"(?:{_COUNT}\s?{_UNIT}|\d+(?:\.\d+)?\s?s)\b"
_CLOCK = r"(?:\d\d?(?::\d\d){1,2}(?:\.\d+)?(?:\s?[ap]m)?|\d\d?\s?[ap]m|noon|midday|midnight)\b"
_INTO = r"(?: mark| in(?=\W*$| ,)| into the (?:video|clip|footage|recording))?"
_POINT = rf"(?:the )?(?:{_CLOCK}|{_LENGTH}{_INTO})"
_MONTH = rf"(?:{'|'.join(name.lower() for name in calendar.month_name[1:])}|{'|'.join(_MONTHS)})\b"


@dataclass(frozen=True)
class Mark:
    """One typed time. "1:05" has both readings: 65 s into the footage, and five past one."""

    elapsed_s: float | None
    of_day_s: float | None
    # How much time it names when it stands alone: "at 9:15" means that whole minute.
    grain_s: float = 0.0


@dataclass(frozen=True)
class When:
    phrase: str = ""
    start: Mark | None = None
    end: Mark | None = None
    is_point: bool = False
    last_s: float | None = None
    # Given today's date, says whether a day is meant.
    day: Callable[[date, date], bool] | None = None

    def windows(
        self, camera: Camera, extent: Interval, is_clip: bool, now_s: float
    ) -> list[Interval]:
        """Return the times meant. `is_clip` says that people count this footage from its start."""
        if self.last_s is not None:
            return [(max(extent[1] - self.last_s, extent[0]), extent[1])] if not self.day else []
        marks = [mark for mark in (self.start, self.end) if mark]
        if not marks and not self.day:
            return [extent]
        can_elapse = not self.day and all(mark.elapsed_s is not None for mark in marks)
        can_be_clock = camera.timeline == WALL and all(m.of_day_s is not None for m in marks)
        if can_elapse:
            start_s = extent[0] + (self.start.elapsed_s or 0 if self.start else 0)
            if not can_be_clock or (is_clip and start_s <= extent[1]):
                if self.is_point:
                    return [(start_s, start_s)]
                end_s = extent[0] + (self.end.elapsed_s or 0) if self.end else extent[1]
                return [(start_s, max(start_s, end_s))]
        return self._on_the_clock(ZoneInfo(camera.tz), extent, now_s) if can_be_clock else []

    def _on_the_clock(self, zone: ZoneInfo, extent: Interval, now_s: float) -> list[Interval]:
        first, last, today = (datetime.fromtimestamp(s, zone).date() for s in (*extent, now_s))
        start_s = self.start.of_day_s or 0 if self.start else 0
        end_s = self.end.of_day_s or _DAY_S if self.end else _DAY_S
        if self.is_point and self.start:
            end_s = start_s + self.start.grain_s
        end_s += _DAY_S if end_s < start_s else 0
        windows = []
        for offset in range(-1, (last - first).days + 1):
            day = first + timedelta(days=offset)
            if not self.day or self.day(day, today):
                midnight = datetime.combine(day, time(), zone)
                a, b = (midnight + timedelta(seconds=s) for s in (start_s, end_s))
                window = a.timestamp(), b.replace(fold=1).timestamp()
                if window[1] >= extent[0] and window[0] <= extent[1]:
                    # "After 3pm" with no day runs to the end of the footage, and no further.
                    open_ended = not self.day and not self.is_point
                    windows.append(
                        (
                            max(window[0], extent[0])
                            if open_ended and not self.start
                            else window[0],
                            min(window[1], extent[1]) if open_ended and not self.end else window[1],
                        )
                    )
        return windows


def _length_s(text: str) -> float:
    found = re.match(rf"({_COUNT})?\s?([smh])", text.removeprefix("the "))
    if text.startswith(("sec", "min", "hour")) or not found:
        return _UNITS_S[text[0]]
    count = found[1] or "a"
    value = 0.5 if "half" in count else 1 if count in ("a", "an") else NUMBERS.get(count)
    return (float(count) if value is None else value) * _UNITS_S[found[2]]


def _mark(text: str, like: str = "") -> Mark:
    """`like` is the other end of a range, which lends its unit: "between 3 and 5pm"."""
    text = text.removeprefix("the ")
    if re.fullmatch(rf"{_COUNT}|\d\d?:\d\d", text) and (half := re.search(r"[ap]m$", like)):
        text = f"{NUMBERS.get(text, text)}{half[0]}"
    elif re.fullmatch(_COUNT, text):
        text += " " + next(iter(re.findall(rf"{_UNIT}|s\b", like)), "h")
    if text in ("noon", "midday", "midnight"):
        return Mark(None, 0 if text == "midnight" else _DAY_S / 2, 60)
    found = re.fullmatch(r"(\d\d?)(?::(\d\d(?:\.\d+)?))?(?::(\d\d(?:\.\d+)?))?\s?([ap]m)?", text)
    if not found:
        return Mark(_length_s(text), None)
    first, second, third = (float(part or 0) for part in found.groups()[:3])
    hour = first % 12 + 12 * (found[4] == "pm") if found[4] else first
    of_day_s = hour * 3600 + second * 60 + third
    elapsed_s = of_day_s if found[3] else first * 60 + second
    is_clock = hour < 24 and second < 60
    return Mark(
        None if found[4] else elapsed_s, of_day_s if is_clock else None, 0 if found[3] else 60
    )


def _on(year: str | None, month: int, day: str) -> When:
    def is_meant(given: date, _: date) -> bool:
        return (given.month, given.day) == (month, int(day)) and (
            not year or given.year == int(year)
        )

    return When(day=is_meant)


_NTH = r"(\d\d?)(?:st|nd|rd|th)?"
_RULES: list[tuple[str, Callable[..., When]]] = [
    (r"(?:on )?(\d{4})-(\d\d)-(\d\d)", lambda y, m, d: _on(y, int(m), d)),
    (
        rf"(?:on )?(?:the )?{_NTH}(?: of)? ({_MONTH})(?: ,)?(?: (\d{{4}}))?",
        lambda d, m, y: _on(y, _MONTHS[m[:3]], d),
    ),
    (
        rf"(?:on )?({_MONTH}) {_NTH}(?![:\w])(?: ,)?(?: (\d{{4}}))?",
        lambda m, d, y: _on(y, _MONTHS[m[:3]], d),
    ),
    (r"today", lambda: When(day=lambda day, today: day == today)),
    (r"yesterday", lambda: When(day=lambda day, today: day == today - timedelta(days=1))),
    (
        rf"(?:between|from) ({_POINT}|{_COUNT}) (?:and|to|until|till|-) ({_POINT})",
        lambda a, b: When(start=_mark(a, b), end=_mark(b)),
    ),
    (
        rf"(?:in|during|within|over) the (?:first|opening) ({_LENGTH}|{_UNIT})",
        lambda length: When(end=Mark(_length_s(length), None)),
    ),
    (
        rf"(?:in|during|within|over) the (?:final ({_LENGTH}|{_UNIT})|last ({_LENGTH}|{_UNIT})"
        r"(?= of the))(?: of the \w+)?",
        lambda final, last: When(last_s=_length_s(final or last)),
    ),
    (rf"(?:after|since) ({_POINT})", lambda mark: When(start=_mark(mark))),
    (rf"(?:before|until|till) ({_POINT})", lambda mark: When(end=_mark(mark))),
    (rf"at ({_POINT})", lambda mark: When(start=_mark(mark), is_point=True)),
    (
        rf"({_LENGTH}) (?:in(?=\W*$)|into the \w+)",
        lambda length: When(start=_mark(length), is_point=True),
    ),
    (r"at the (?:very )?(?:start|beginning)", lambda: When(start=Mark(0.1, None), is_point=True)),
]


def take_time(text: str) -> tuple[When, str]:
    """Return the time that the text names, and the text without it."""
    when = When()
    for pattern, build in _RULES:
        if found := re.search(rf"\b{pattern}\b", text):
            new = {name: value for name, value in vars(build(*found.groups())).items() if value}
            # A second phrase for the same thing stays in the text, so the answer becomes unsure.
            if not any(getattr(when, name) for name in new) and not (
                when.is_point and "day" not in new
            ):
                if new.get("is_point") and (when.start or when.end):
                    continue
                when = replace(when, **new, phrase=f"{when.phrase} {found[0]}".strip())
                text = f"{text[: found.start()]} | {text[found.end() :]}"
    return when, text
