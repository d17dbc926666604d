import pytest

from longtake import Memory
from tests.lifelong.recorder import SETTINGS, Recorder, copy_of, people
from tests.synthetic import Line, walk

TEN_S = 36000
SCRIPT = [
    walk(TEN_S + 5, y=0.4, look=1),
    walk(TEN_S + 9, y=0.9, look=2),
    walk(TEN_S + 40, look=3),
    walk(TEN_S + 80, look=4),
    Line(TEN_S + 7, TEN_S + 9, "The code is swordfish."),
    Line(TEN_S + 30, TEN_S + 32, "Lovely weather."),
    Line(TEN_S + 100, TEN_S + 102, "Has Zebulon gone?"),
]


@pytest.fixture(scope="session")
def _lived(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lived")
    recorder, memory = Recorder(folder / "archive", SCRIPT), Memory(folder / "memory", **SETTINGS)
    with pytest.MonkeyPatch.context() as patch:
        recorder.install(patch.setattr)
        memory.index(recorder.record(TEN_S))
        memory.name(people(memory)[TEN_S + 5].id, "Zebulon")
        memory.index(recorder.record(TEN_S + 60))
    return folder


@pytest.fixture
def recorder(_lived, monkeypatch):
    """The recorder of `memory`'s footage. Tests that add files must give it another folder."""
    recorder = Recorder(_lived / "archive", SCRIPT)
    recorder.install(monkeypatch.setattr)
    return recorder


@pytest.fixture
def memory(_lived, recorder, tmp_path):
    """Three versions: a minute of the gate, a name for its first person, and the next minute."""
    return copy_of(_lived / "memory", tmp_path / "memory", **SETTINGS)
