"""Solve a clause: resolve its period, find its occasions, and apply its temporal anchors."""

from collections.abc import Sequence
from dataclasses import replace

from memory_schema.facts import Camera
from memory_schema.text.durations import format_duration
from memory_schema.text.english import counted, with_article
from reasoner.appearance.keyframes import place_margins
from reasoner.checks.denial import check_absence
from reasoner.context import Context
from reasoner.executor import conditions, scene_search
from reasoner.executor.action_query import ActionQuery
from reasoner.executor.coreference import CoreferenceResolver
from reasoner.executor.findings import Finding, Findings, Unanswerable, entity_ids, excluding
from reasoner.executor.occasion_reader import OccasionReader
from reasoner.executor.state import ExecutorState
from reasoner.executor.temporal_order import filter_by_anchor, pick_ranked
from reasoner.plan import acts
from reasoner.plan.lexicon import PERSON
from reasoner.plan.query import Clause, NounPhrase, TemporalAnchor
from reasoner.plan.validation import labels_of
from reasoner.scope.period import Period, resolve_period
from reasoner.scores import EVEN

# A camera matches a kind of place whose logit, relative to the best kind, is at least this.
_MIN_PLACE_MARGIN = -1.5
_ONE_EVENT_S = 30.0
_NEVER_S = 1e12

Cameras = Sequence[Camera] | None


class ClauseSolver:
    """The executor's entry point. One instance serves one question or tool call."""

    def __init__(self, context: Context) -> None:
        self.context, self.snapshot = context, context.snapshot
        self.state = ExecutorState(context)
        self._anchor_cache: dict[tuple[str, str, bool], Findings] = {}

    def period(self, clause: Clause, among: Cameras = None) -> Period:
        cameras = list(clause.cameras or among or self.snapshot.cameras)
        cameras = [camera for camera in cameras if not clause.zone or clause.zone in camera.zones]
        if clause.place:
            cameras = self._cameras_showing(cameras, clause)
        period = resolve_period(
            self.snapshot, self.state.coverage, cameras, clause.when, self.context.now_s
        )
        if not period.watched:
            what = f"“{clause.when.phrase}”" if clause.when.phrase else "that"
            raise Unanswerable("not_covered", f"No indexed footage covers {what}", period=period)
        length = "that moment" if period.watched_s < 0.1 else format_duration(period.watched_s)
        self.state.step(f"Searched {length} of indexed footage on {_camera_list(cameras)}.")
        return period

    def _cameras_showing(self, cameras: list[Camera], clause: Clause) -> list[Camera]:
        # A shop is often seen from outside, where entering the view is not entering the shop.
        least = 0.0 if clause.place == "shop" and clause.act.instant else _MIN_PLACE_MARGIN
        fitting = [
            camera
            for camera in cameras
            if (leads := place_margins(self.snapshot, self.state.matcher.encoders, camera.name))
            and leads[clause.place] >= least
        ]
        if not fitting:
            why = f"no camera or zone is known to show {with_article(clause.place)}"
            raise Unanswerable("unsure", why)
        self.state.step(f"Took “the {clause.place}” to be the view of {_camera_list(fitting)}.")
        return fitting

    def solve(
        self,
        clause: Clause,
        among: Cameras = None,
        limit: int | None = None,
        is_choosing: bool = False,
    ) -> Findings:
        """Return the clause's findings.

        `among` gives the cameras if the clause names none. `limit` allows reading to stop early.
        `is_choosing` says that the caller will pick the finding nearest to the anchor.
        """
        subject, period = clause.subject or NounPhrase("anyone", PERSON), self.period(clause, among)
        if clause.act in (acts.SHOW, acts.SAY):
            findings = self._solve_quote(clause, period)
        elif subject.noun:
            bare, is_narrow = self._bound_by_anchor(clause, period)
            own = bare if is_narrow and is_choosing else clause
            coreference = CoreferenceResolver(self.state, self.solve)
            query = ActionQuery(self.state, coreference, own, subject, subject.noun, period)
            findings = query.find(limit)
        else:
            findings = self._solve_scene(clause, subject.words, period)
        if clause.place and period.cameras != [*(clause.cameras or among or self.snapshot.cameras)]:
            findings.caveat = findings.caveat or f"other cameras may show the {clause.place} too"
        for anchor in clause.anchors:
            findings.found = self.apply_anchor(findings, clause, anchor, is_choosing)
        findings.found = conditions.apply_quantities(findings, clause)
        if clause.negated:
            findings = self._complement(findings, clause, among)
        if clause.rank is not None or clause.extreme in ("longest", "shortest"):
            findings.found, findings.has_more = pick_ranked(findings, clause, subject.said), False
        return findings

    def _bound_by_anchor(self, clause: Clause, period: Period) -> tuple[Clause, bool]:
        """Set `period.bounds` to the side of the first anchor that the clause asks about.

        Return a variant of the clause that reads the occasions nearest to the anchor first, and
        whether that variant is enough to answer.
        """
        anchor = next(iter(clause.anchors), None)
        if not anchor or anchor.relation == "while" or _refers_to_subject(anchor):
            return clause, False
        marks = self._anchor_findings(anchor, period, anchor.clause.subject).found
        if not marks or len({mark.fact.timeline for mark in marks}) > 1:
            return clause, False
        is_after, times_s = anchor.relation == "after", [mark.at_s for mark in marks]
        period.bounds = (min(times_s) - 1, _NEVER_S) if is_after else (-_NEVER_S, max(times_s))
        is_narrow = len(clause.anchors) == 1 and clause.rank is None and not clause.extreme
        is_narrow &= max(times_s) - min(times_s) < _ONE_EVENT_S
        return replace(clause, anchors=[], rank=None if is_after else -1), is_narrow

    def _anchor_findings(
        self, anchor: TemporalAnchor, period: Period, subject: NounPhrase | None
    ) -> Findings:
        inner = anchor.clause
        when = inner.when if inner.when.phrase else period.when.only_day
        # "The first woman" is the first of those that the same cameras saw.
        is_ranked = inner.rank is not None or bool(subject and subject.rank is not None)
        among = period.cameras if is_ranked else self.state.cameras_sharing_clock(period)
        clause = replace(inner, subject=subject, when=when)
        key = repr(clause), repr(among), self.state.matcher.checks_frames
        if key not in self._anchor_cache:
            self._anchor_cache[key] = self.solve(clause, among, 100 if is_ranked else None)
        return self._anchor_cache[key]

    def _solve_quote(self, clause: Clause, period: Period) -> Findings:
        act = clause.act
        events = OccasionReader(self.snapshot, period, ()).events(act.events)
        self.state.step(f"Read {counted(len(events), 'line')} of {act.events[0]}.")
        found = scene_search.match_quote(events, clause.quote)
        # Voices are not matched to people.
        if (subject := clause.subject) and subject.noun and (subject.is_one or subject.traits):
            found = [each.capped(EVEN) for each in found]
        return Findings(period, found, caveat=act.caveat, evidence_kind="words")

    def _solve_scene(self, clause: Clause, words: str, period: Period) -> Findings:
        self.state.step(f"Compared whole pictures with “{words}”.")
        findings = scene_search.search_keyframes(self.snapshot, self.state.matcher, period, words)
        followed = (
            clause.object, clause.traits, clause.beside, clause.zone, clause.ground, clause.alone,
            clause.lasting_s, clause.throughout, clause.extreme, clause.negated,
        )  # fmt: skip
        if clause.act not in (acts.PRESENT, acts.APPEAR) or any(followed):
            why = f"I can search for “{words}”, but not follow it"
            raise Unanswerable("unsure", why, findings.found)
        return findings

    def apply_anchor(
        self, findings: Findings, clause: Clause, anchor: TemporalAnchor, is_choosing: bool
    ) -> list[Finding]:
        inner, period, subject = anchor.clause, findings.period, anchor.clause.subject
        assert subject
        if is_same := _refers_to_subject(anchor):
            if not findings.found:
                return []
            noun = (clause.subject and clause.subject.noun) or PERSON
            ids = entity_ids(findings.found) or [""]
            subject = NounPhrase("", noun, entities=ids, said=subject.said)
        marks = self._anchor_findings(anchor, period, subject)
        if not marks.found and not is_same:
            none = f"I found no sign that {subject.said} {inner.act.past}"
            if marks.caveat:
                raise Unanswerable("unsure", f"{none}, but {marks.caveat}", findings.found)
            raise Unanswerable("not_found", none, period=marks.period)
        findings.facts += marks.facts
        findings.caveat = findings.caveat or ("" if marks.sure else marks.caveat)
        kept = filter_by_anchor(findings, clause, anchor, marks.found, is_choosing)
        self.state.step(f"Kept the {len(kept)} that are {anchor.relation} [{inner.reading()}].")
        return kept

    def _complement(self, findings: Findings, clause: Clause, among: Cameras) -> Findings:
        """To say that someone did not do something is a denial too."""
        rest = self.solve(Clause(clause.subject, cameras=clause.cameras, when=clause.when), among)
        rest.found = excluding(rest.found, findings.found)
        rest.evidence_kind = findings.evidence_kind
        if rest.sure and clause.act is not acts.PRESENT and not findings.caveat:
            rest.caveat = check_absence(self.context, findings.period, labels_of(clause)).why
        if findings.caveat or rest.caveat:
            rest.found = [each.capped(EVEN) for each in rest.found]
        return rest


def _refers_to_subject(anchor: TemporalAnchor) -> bool:
    return bool(anchor.clause.subject and anchor.clause.subject.reference == "pronoun")


def _camera_list(cameras: Sequence[Camera]) -> str:
    names = ", ".join(camera.name for camera in cameras[:8])
    return f"{names} and others" if cameras[8:] else names
