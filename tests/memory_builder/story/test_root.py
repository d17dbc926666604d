from types import SimpleNamespace

from memory_builder.story.gist import Gist, GistParameters, NameCount
from memory_builder.story.output import DaySummary, StoryRoot
from memory_builder.story.root import day_summaries


def test_an_unchanged_clips_summary_follows_new_parameters_without_being_read_again():
    gist = Gist(
        kinds=[NameCount(name="visit", count=3), NameCount(name="meeting", count=2)],
        arrivals=[], entities=[], places=[], most_people=0, notes=[], vector_f16=b"",
    )  # fmt: skip
    clip = DaySummary(
        digest="d", timeline="scene", from_s=0, date="", children=["a", "b"], cameras=["clip"],
        summary="3 visits and 2 meetings.", gist=gist,
    )  # fmt: skip
    root = StoryRoot(roots=[], day_summaries=[clip])
    reader = SimpleNamespace(current=lambda _: root, digests=lambda _: ["d"])
    assert day_summaries(reader, GistParameters()) == [clip]
    assert day_summaries(reader, GistParameters(max_kinds=1))[0].summary == "3 visits."
