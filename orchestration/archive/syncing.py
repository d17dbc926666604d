"""Put views of one scene on one timeline."""

from memory_schema.ids import content_id
from orchestration.archive.placement import save_device
from orchestration.workspace import Workspace


def synchronise(workspace: Workspace) -> None:
    if not workspace.request.synced:
        return
    ledger = workspace.ledger
    devices = [d for d in ledger.recordings.devices() if d.name in workspace.outcome.devices]
    loose = [d for d in devices if not d.clocked]
    scene = next((d.scene for d in loose if d.scene), content_id("views", [d.name for d in loose]))
    with ledger.transaction():
        for device in loose:
            save_device(ledger, device.model_copy(update={"scene": scene}), workspace.settings)
