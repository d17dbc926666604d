"""Each stage's suite as an asset check. A failure stops the run before anything is published."""

import dagster as dg

from orchestration import suites
from orchestration.assets import Held


def _check(stage: str) -> dg.AssetChecksDefinition:
    @dg.asset_check(
        asset=stage, name="expectations", blocking=True, compute_kind="great_expectations"
    )
    def expectations(workspace: Held) -> dg.AssetCheckResult:
        verdict = suites.check(workspace, stage)
        return dg.AssetCheckResult(
            passed=not verdict.failures,
            description="; ".join(verdict.failures) or None,
            metadata={"rows": verdict.rows, "expectations": verdict.expectations},
        )

    return expectations


CHECKS = [_check(stage) for stage in suites.SUITES]
