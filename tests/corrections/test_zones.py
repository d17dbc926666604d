import tomllib

import pytest

from longtake import UsageError
from memory_schema.folder import MemoryFolder
from orchestration.workspace import open_workspace
from orchestration.zones import write_zone
from tests.synthetic import index, walk

LEFT = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return MemoryFolder(index(tmp_path_factory.mktemp("zones"), [walk(5)], [0]).path)


def draw(folder, name, corners, camera="gate"):
    with open_workspace(folder, {}) as workspace:
        write_zone(workspace, camera, name, corners)
        assert workspace.settings == folder.settings()


@pytest.mark.parametrize(
    "written",
    [
        "# mine\nhidden_s = 5  # mine too",
        '\ufeff# mine\r\n[cameras.GATE]  # mine too\r\naliases = ["door"]\r\n',
        "# mine\n[cameras.gate]\nzones = { path = [[0, 0], [1, 0], [1, 1]] }  # mine too\n",
        "# mine\n[cameras.gate]\nzones.path = [[0, 0], [1, 0], [1, 1]]  # mine too\n",
        '# mine\ncameras = { gate = { aliases = ["door"] } }  # mine too\n',
        '# mine\n[cameras.gate]\ntz = "UTC"\n[cameras.yard]  # mine too\n[cameras.gate.zones]\n',
    ],
)
def test_a_zone_is_added_and_removed_without_touching_the_rest(folder, written):
    folder.settings_path.write_bytes(written.encode())
    before = folder.settings()
    draw(folder, 'the "porch"]', LEFT)
    assert len(folder.settings().camera("gate").zones['the "porch"]']) == 4
    draw(folder, 'The "Porch"]', None)
    assert folder.settings().camera("gate") == before.camera("gate")
    assert folder.settings_path.read_text().count("# mine") == 2
    assert tomllib.loads(folder.settings_path.read_text()).get("hidden_s", 5) == 5


@pytest.mark.parametrize(
    ("name", "corners", "cause"),
    [
        ("a", LEFT[:2], "three or more"),
        ("a", [[0, 0], [1, float("nan")], [1, 1]], "three or more"),
        ("a", [[0, 0], [0.5, 0.5], [1, 1]], "one line"),
        (" ", LEFT, "needs a name"),
        ("never drawn", None, "has no zone"),
    ],
)
def test_a_bad_zone_is_refused_and_nothing_is_written(folder, name, corners, cause):
    folder.settings_path.write_text("# mine")
    with pytest.raises(UsageError, match=cause):
        draw(folder, name, corners)
    assert folder.settings_path.read_text() == "# mine"


def test_a_drawn_zone_applies_to_footage_that_is_already_indexed(tmp_path):
    memory = index(tmp_path, [walk(5)], [0])
    assert memory.set_zone("gate", "porch", LEFT).version == 2
    (inside,) = memory.triples("in_zone")
    assert (inside.value, inside.end_s) == ("porch", pytest.approx(10, abs=0.6))
