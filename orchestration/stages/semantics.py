"""The `semantic_layer` stage: statistics for each hour, which add up over any longer period."""

from collections import defaultdict

from memory_schema.facts import Statistic
from memory_schema.ids import content_id
from memory_schema.ledger.parts import Scope
from orchestration.stages import views
from orchestration.stages.fold import HourPart, Stage
from orchestration.workspace import Workspace


class SemanticLayer(HourPart):
    statistics: list[Statistic]


def build(workspace: Workspace, scope: Scope, _: list[None]) -> SemanticLayer:
    shared_s = defaultdict(list)
    for view in views.STAGE.in_slot(workspace, scope):
        paths = sorted(view.paths, key=lambda path: path.times_s[0])
        for at, first in enumerate(paths):
            end_s = min(first.to_s, scope.window[1])
            for second in paths[at + 1 :]:
                if second.times_s[0] >= end_s:
                    break
                key = view.camera, *sorted((first.label, second.label))
                shared_s[key].append(min(end_s, second.to_s) - second.times_s[0])
    rows = [
        Statistic(
            id=content_id("statistic", scope, camera, first, second),
            camera=camera,
            from_s=scope.window[0],
            timeline=scope.timeline,
            hour=-1,
            weekday=-1,
            place="",
            kind="together",
            subject=first,
            object=second,
            count=len(seconds),
            total_s=round(sum(seconds), 2),
        )
        for (camera, first, second), seconds in sorted(shared_s.items())
    ]
    return SemanticLayer(statistics=rows)


STAGE = Stage("semantic_layer", 1, SemanticLayer, build)
