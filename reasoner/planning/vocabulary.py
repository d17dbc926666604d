"""Gather the words that one memory adds to the grammar: cameras, names, labels and acts."""

from memory_schema import packs
from reasoner.language.acts import own_act
from reasoner.language.grammar.state import Vocabulary
from reasoner.language.meanings import Meanings
from reasoner.looks.fitting import Looks
from reasoner.tools.context import Context


def vocabulary(context: Context, looks: Looks) -> Vocabulary:
    snapshot = context.snapshot
    with snapshot.reading():
        cameras, named = snapshot.cameras, snapshot.named
    built_in = {pattern.kind for pattern in packs.builtin().patterns}
    kinds = {p.kind for pack in packs.installed(snapshot.folder.path) for p in pack.patterns}
    own = [own_act(kind, is_event=True) for kind in sorted(kinds - built_in)]
    own += [own_act(label, is_event=False) for label in snapshot.settings.action_labels]
    meanings = Meanings(looks.spaces[-1] if looks.spaces else None)
    return Vocabulary(snapshot.version.labels, meanings, cameras, named, own)
