"""How many there are, when some may be the same."""

from collections import defaultdict
from collections.abc import Iterable

from memory_schema.facts import PossiblySame
from memory_schema.intervals import TOGETHER_S, merge, seen_together
from reasoner.finding import Found


def most_at_once(found: list[Found]) -> list[Found]:
    """Return the largest set that one view holds at one time."""
    best: list[Found] = []
    present: dict[str, list[Found]] = {}
    for each in sorted(found, key=lambda each: each.fact.from_s):
        earlier = present.get(each.fact.camera, [])
        now = [
            other
            for other in earlier
            if other.fact.to_s > each.fact.from_s + TOGETHER_S and other.entity != each.entity
        ]
        present[each.fact.camera] = [*now, each]
        best = max(best, [*now, each], key=len)
    return best


def fewest(found: list[Found], doubts: Iterable[PossiblySame]) -> int:
    """Return the count if every doubtful match is right, as far as they can all be."""
    groups: dict[str, list[Found]] = {}
    for each in found:
        groups.setdefault(each.entity, []).append(each)
    count = len(groups)
    for doubt in sorted(doubts, key=lambda doubt: -doubt.confidence):
        first, second = (groups.get(entity) for entity in doubt.entities)
        if not first or not second or first is second:
            continue
        if not seen_together(*([each.fact.presence for each in own] for own in (first, second))):
            first += second
            groups.update({each.entity: first for each in second})
            count -= 1
    return count


def occasions(found: list[Found], shared: bool) -> int:
    """Count once a stay that two cameras see and, if `shared`, what people do together."""
    spans = defaultdict(list)
    for each in found:
        owner = each.fact.camera if shared else each.entity
        spans[each.fact.timeline, owner].append((each.fact.from_s, each.fact.to_s))
    return sum(len(merge(own)) for own in spans.values())
