"""Compare the counts of entities and events in two periods."""

import math
from typing import NamedTuple

from memory_schema.facts import Event, Sighting
from memory_schema.results import Result
from memory_schema.snapshot import Snapshot
from memory_schema.text.english import plural
from reasoner.checks.denial import AbsenceCheck, check_absence
from reasoner.context import Context
from reasoner.scope.period import Period


class PeriodDifference(Result):
    what: str
    # Null where none was found and that proves nothing.
    first: int | None
    second: int | None
    # Standard deviations from what equal rates would give, for the time that each period covers.
    surprise: float

    @property
    def is_notable(self) -> bool:
        return abs(self.surprise) >= 2 or not (self.first and self.second)


class PeriodComparison(NamedTuple):
    # One for each label and kind of event, the most changed first.
    rows: list[PeriodDifference]
    # Why a count is null, if one is.
    doubt: AbsenceCheck | None


def _totals(snapshot: Snapshot, period: Period) -> dict[str, int]:
    where, values = period.where()
    counting = "n.label AS name, count(DISTINCT n.entity) AS total"
    things = snapshot.select(Sighting, f"NOT n.lifeless AND {where}", counting, **values)
    where, values = period.where("from_s", "from_s", shared=True)
    events = snapshot.select(Event, where, "n.kind AS name, count(*) AS total", **values)
    return {plural(row["name"]): row["total"] for row in things} | {
        f"{row['name'].replace('_', ' ')} events": row["total"] for row in events
    }


def compare(context: Context, first: Period, second: Period) -> PeriodComparison:
    snapshot = context.snapshot
    totals = [_totals(snapshot, period) for period in (first, second)]
    counted = sorted({*totals[0], *totals[1]})
    doubt = None
    for period, own in zip((first, second), totals, strict=True):
        if missing := set(counted) - own.keys():
            labels = [label for label in snapshot.version.labels if plural(label) in missing]
            absence = check_absence(context, period, ["person", *labels])
            if absence.status == "not_found":
                own.update(dict.fromkeys(missing, 0))
            else:
                doubt = doubt or absence
    share = second.watched_s / (first.watched_s + second.watched_s)
    rows = []
    for what in counted:
        a, b = (own.get(what) for own in totals)
        surprise = 0.0
        if a is not None and b is not None:
            surprise = (b - (a + b) * share) / math.sqrt((a + b) * share * (1 - share))
        rows.append(PeriodDifference(what=what, first=a, second=b, surprise=round(surprise, 1)))
    rows.sort(key=lambda row: -abs(row.surprise))
    return PeriodComparison(rows, doubt)
