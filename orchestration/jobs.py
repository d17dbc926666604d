"""The two jobs. The command line and the Dagster UI both run these."""

from typing import Any

import dagster as dg

from orchestration.assets import ASSETS
from orchestration.checks import CHECKS
from orchestration.reading import Reader


class QuestionsConfig(dg.Config):
    questions: list[str]
    as_of: str | None = None
    """A version or a date. Left out: the newest version."""


@dg.op
def answer_questions(
    context: dg.OpExecutionContext, reader: dg.ResourceParam[Reader], config: QuestionsConfig
) -> list[dict[str, Any]]:
    """Answer each question against one pinned version."""
    with reader.open(config.as_of) as reasoner:
        answers = [reasoner.ask(question).model_dump() for question in config.questions]
    context.add_output_metadata({"answers": dg.MetadataValue.json(answers)})
    return answers


@dg.job(name="reasoner", executor_def=dg.in_process_executor)
def reasoner_job() -> None:
    answer_questions()


def definitions(workspace: object, reader: Reader) -> dg.Definitions:
    # One process, because the run holds one lock and the stages pass nothing but the ledger.
    index_job = dg.define_asset_job("index", executor_def=dg.in_process_executor)
    return dg.Definitions(
        assets=ASSETS,
        asset_checks=CHECKS,
        jobs=[index_job, reasoner_job],
        resources={"workspace": workspace, "reader": reader, "io_manager": dg.mem_io_manager},
        executor=dg.in_process_executor,
    )
