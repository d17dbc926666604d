"""Publishable facts about the cameras themselves."""

from memory_schema.facts import Camera
from memory_schema.ids import content_id
from memory_schema.record import Part
from orchestration.stages.fold import put_whole
from orchestration.workspace import Workspace

STAGE = "cameras"


class Cameras(Part):
    cameras: list[Camera]


def refresh(workspace: Workspace) -> None:
    ledger = workspace.ledger
    cameras: dict[str, Camera] = {}
    for device in ledger.recordings.devices():
        if not ledger.recordings.extent(device.camera, device.timeline):
            continue
        section = workspace.settings.camera(device.name)
        aliases = {device.name, *section.aliases}
        if device.named_after_file:
            # People call a lone clip by its folder as readily as by its own name.
            aliases.add(device.site.rpartition("/")[2])
        id = content_id("camera", device.camera, device.timeline)
        aliases.update(cameras[id].aliases if id in cameras else ())
        cameras[id] = Camera(
            id=id,
            name=device.camera,
            aliases=sorted(aliases - {device.camera, ""}),
            zones=sorted(section.zones),
            timeline=device.timeline,
            tz=device.tz,
            offset_s=section.offset + sum(last.offset_s for last in device.corrections[-1:]),
        )
    put_whole(workspace, STAGE, Cameras(cameras=list(cameras.values())) if cameras else None)
