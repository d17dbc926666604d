"""Run the jobs in this process, recording the runs where the Dagster UI finds them."""

import uuid
from typing import Any

import dagster as dg
from dagster._core.errors import DagsterAssetCheckFailedError

from memory_schema.errors import LongtakeError
from memory_schema.folder import MemoryFolder
from orchestration import dagster_home, jobs
from orchestration.reading import Reader
from orchestration.workspace import Request, Workspace


def run_index(workspace: Workspace, request: Request) -> None:
    reader = Reader(workspace.folder, {})
    config = {**vars(request), "paths": list(request.paths)}
    _execute(workspace.folder, jobs.definitions(workspace, reader), "index", "recordings", config)


def run_reasoner(reader: Reader, questions: list[str], as_of: str | None) -> list[dict[str, Any]]:
    definitions = jobs.definitions(dg.ResourceDefinition.none_resource(), reader)
    config = {"questions": questions, "as_of": as_of}
    result = _execute(reader.folder, definitions, "reasoner", "answer_questions", config)
    return list(result.output_for_node("answer_questions"))


def _execute(
    folder: MemoryFolder, definitions: dg.Definitions, job: str, op: str, config: dict[str, Any]
) -> dg.ExecuteInProcessResult:
    run_config = {
        "ops": {op: {"config": config}},
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    with dg.DagsterInstance.from_config(str(dagster_home.prepare(folder))) as instance:
        run_id = str(uuid.uuid4())
        try:
            return definitions.resolve_job_def(job).execute_in_process(
                run_config, instance=instance, run_id=run_id
            )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        except DagsterAssetCheckFailedError:
            entries = instance.all_logs(run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
            checks = (entry.get_dagster_event().asset_check_evaluation_data for entry in entries)
            causes = "; ".join(check.description or "" for check in checks if not check.passed)
            raise LongtakeError(
                f"A check failed, so nothing was published: {causes}. See `longtake dagster`."
            ) from None
