"""Tools about stretches of time: what is indexed, and what differs between two."""

from memory_schema.errors import UsageError
from memory_schema.facts import CoverageState
from memory_schema.geometry.intervals import Interval, clip, total_s
from memory_schema.results import Stretch
from reasoner.citations import wall_time
from reasoner.context import Context
from reasoner.executor.period_comparison import PeriodDifference, compare
from reasoner.executor.solver import ClauseSolver
from reasoner.scope.camera_windows import parse_windows
from reasoner.scope.coverage import CoverageIndex
from reasoner.tools.arguments import CameraName, Moment, scope_clause, unanswerable_as_usage_error
from reasoner.tools.tool import Rows

_ALWAYS: Interval = (-float("inf"), float("inf"))


class CameraStretch(Stretch):
    camera: str


def get_coverage(
    context: Context, camera: CameraName = None, start: Moment = None, end: Moment = None
) -> Rows[CameraStretch]:
    """List each camera's stretches of footage and of gaps. Only `indexed` ones were searched."""
    snapshot, rows = context.snapshot, []
    totals: dict[CoverageState, float] = {}
    with snapshot.reading():
        coverage = CoverageIndex(snapshot)
        windows = parse_windows(snapshot, camera, start, end).windows
        for own, window in windows or [(each, _ALWAYS) for each in snapshot.cameras]:
            states = coverage.states(own)
            origin_s = min((spans[0][0] for spans in states.values()), default=0.0)
            for state, spans in states.items():
                inside = clip(spans, (window[0], max(window[1], window[0] + 1e-3)))
                totals[state] = round(totals.get(state, 0) + total_s(inside), 2)
                rows += [
                    CameraStretch(
                        camera=own.name,
                        state=state,
                        start_s=round(from_s - origin_s, 3),
                        end_s=round(to_s - origin_s, 3),
                        start=wall_time(own, from_s),
                        end=wall_time(own, to_s),
                    )
                    for from_s, to_s in inside
                ]
    rows.sort(key=lambda row: (row.camera, row.start_s))
    return Rows(rows, lambda row: row, {"totals_s": totals})


def compare_periods(
    context: Context,
    first_start: Moment = None,
    first_end: Moment = None,
    second_start: Moment = None,
    second_end: Moment = None,
    camera: CameraName = None,
) -> Rows[PeriodDifference]:
    """Count each kind of thing and event in two periods, the most changed first. A count is
    null where none was found and that proves nothing."""
    ends = (first_start, first_end), (second_start, second_end)
    if not all(map(any, ends)):
        raise UsageError("Give each of the two periods a start or an end.")
    with context.snapshot.reading():
        solver = ClauseSolver(context)
        with unanswerable_as_usage_error():
            periods = [solver.period(scope_clause(context, camera, *own)) for own in ends]
        rows, doubt = compare(context, *periods)
    summary = {
        "indexed_s": [round(period.watched_s, 1) for period in periods],
        "may_be_more_because": doubt.why if doubt else "",
    }
    return Rows(rows, lambda row: row, summary)


TOOLS = (get_coverage, compare_periods)
