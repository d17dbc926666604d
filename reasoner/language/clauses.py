"""The grammar of clauses. Each rule takes one constituent; a word that none takes is reported."""

from dataclasses import fields, replace

from reasoner.language import acts
from reasoner.language.acts import EMPTY, PRESENT, Act
from reasoner.language.attire import adjective_traits, is_adjective
from reasoner.language.lexicon import (
    AUXILIARIES,
    GARMENTS,
    ORDINALS,
    PERSON,
    PORTABLE,
    PREPOSITIONS,
)
from reasoner.language.phrases import Happening, take_description, take_looks, take_phrase
from reasoner.language.plans import Anchor, Clause, Thing, Trait
from reasoner.language.settings import take_setting
from reasoner.language.state import SEEN, State
from reasoner.language.time_phrases import LENGTH, length_s

_DEEPEST = 4
# Leaving these out changes no answer.
_FILLER = (
    r"(?:we|you|i) (?:can |could )?(?:get|have)(?: to)?|we|you|i|me|us|it|this|please|still|actually"
    r"|anywhere|somewhere|overall|altogether|(?:in )?total|in all|at all|all together|so far|again"
    r"|or not|(?:takes?|took|taken) place|happen(?:s|ed|ing)?|occur(?:s|red)?|going on|already"
    r"|(?:breaks?|broke) out|exactly|roughly|approximately|completely|totally|entirely|now|also"
    r"|in seconds|of them|(?:a )?close-?up of|(?:start|begin|began)(?:s|ed)?(?: to)?|then|each other"
)
_BESIDE = r"next to|beside|near(?: to)?|close to|alongside|in front of|behind|with|by|at"
_RELATIONS = {
    **dict.fromkeys(("after", "since", "following", "later than", "once"), "after"),
    **dict.fromkeys(("before", "until", "prior to", "earlier than", "ahead of", "by the time"), "before"),
    **dict.fromkeys(("while", "when", "during", "at the same time as", "as"), "while"),
}  # fmt: skip


class ClauseReader:
    def __init__(self, state: State, clause: Clause, outer: "ClauseReader | None" = None) -> None:
        self.state, self.scan, self.plan = state, state.scan, state.plan
        self.clause, self._outer = clause, outer
        self._depth: int = outer._depth + 1 if outer else 0
        self.has_verb = self.has_do = self.is_relative = self.is_existential = False
        self._after_verb = self._ended = False
        # The clause as it was when its subject had been read.
        self._bare = replace(clause)

    def read(self) -> Clause:
        rules = (
            self._stop, self._comparison, self._setting, self._anchor, self._exclusion, self._looks,
            self._quotation, self._adverb, self._verb, self._function_word, self._filler,
            self._complement, self._phrase, self._unknown,
        )  # fmt: skip
        while not self.scan.done and not self._ended:
            next(rule for rule in rules if rule())
        self._finish()
        return self.clause

    def _stop(self) -> bool:
        """A dependent clause ends at a comma, or at a verb that must be the main clause's."""
        if not self._outer:
            return False
        scan, verb = self.scan, self.state.words.verbs.starting(self.scan.ahead())
        awaited = self._outer.has_do and (self._outer.is_relative or not self._outer.has_verb)
        is_outer = (
            verb
            and self.clause.subject
            and (self.has_verb or (awaited and scan.word in self.state.words.verbs.bare))
        )
        self._ended = bool(
            is_outer or scan.peek(",|than|(?:wearing|wear|doing|do|have on)(?= $| ,)")
        )
        self._ended |= self.plan.want == "gap" and bool(scan.peek("and|did|does|was|until"))
        return self._ended

    def _setting(self) -> bool:
        return take_setting(self.state, self.clause, self._after_verb)

    def _dependent(self) -> "ClauseReader":
        reader = ClauseReader(self.state, Clause(), self)
        reader.read()
        return reader

    def _anchor(self) -> bool:
        scan, clause = self.scan, self.clause
        is_verb = scan.word == "following" and not self.has_verb and self.plan.want != "happened"
        if self._depth >= _DEEPEST or is_verb:
            return False
        found = scan.take(
            rf"(?:(right|just|immediately|directly|straight|next)|(shortly|soon)|within ({LENGTH}))? ?"
            rf"(before or after|after or before|(?<=[sd] )of(?<!\w\w\w of)|{'|'.join(_RELATIONS)})"
        )
        if not found:
            return False
        reader = self._dependent()
        other = reader.clause
        if " or " in found[4]:
            self.plan.measure, self.plan.rival = "order", other
        elif other.subject or reader.has_verb:
            within_s = length_s(found[3]) if found[3] else 60.0 if found[2] else None
            relation = _RELATIONS.get(found[4], "after")
            clause.anchors = [*clause.anchors, Anchor(relation, other, bool(found[1]), within_s)]  # type: ignore[arg-type]
        else:
            self.plan.unused.append(found[0].strip())
        other.subject = other.subject or Thing("they", PERSON, reference="pronoun", said="they")
        if not reader.has_verb and clause.act in (acts.ENTER, acts.EXIT, acts.APPEAR):
            other.act = (
                (acts.EXIT if clause.act is acts.EXIT else acts.APPEAR)
                if found[4] not in ("while", "when", "during")
                else PRESENT
            )
        return True

    def _exclusion(self) -> bool:
        start, subject = self.scan.at, self.clause.subject
        if not subject or not self.scan.take(
            "not (?:counting|including)|excluding|ignoring|except(?: for)?|apart from|other than|besides"
        ):
            return False
        if isinstance(thing := take_phrase(self.state), Thing) and thing.noun:
            subject.clauses.append(Clause(subject=thing, negated=True))
        else:
            self.plan.unused.append(self.scan.since(start))
        return True

    def _comparison(self) -> bool:
        scan, plan, clause = self.scan, self.plan, self.clause
        if self._outer or plan.rival:
            return False
        if found := scan.take(
            r"(more|fewer|less)(?! than | time )|(longer|shorter|more time|less time)(?! than (?:\d|an? |one |half ))"
        ):
            plan.measure = "count" if found[1] else "length"
            plan.greater = found[0].startswith(("more", "longer"))
        elif found := scan.take(
            "(?:the )?(?:(most|busiest)|fewest|least|quietest)(?! (?:amount of )?time | recent)(?: crowded| busy)?"
        ):
            clause.extreme = "most" if found[1] else "fewest"
        elif (scan.peek("than") and plan.measure) or (scan.peek("or(?! not )") and clause.subject):
            is_choice = scan.skip() == "or"
            if is_choice and self.has_verb and (verb := self._take_verb()):
                clause.or_acts = [*clause.or_acts, verb]
                return True
            plan.rival = rival = Clause()
            reader = ClauseReader(self.state, rival, self)
            if is_choice and clause.traits:
                plan.measure, rival.subject = "looks", clause.subject
                reader.is_existential = False
            reader.read()
            if not plan.measure and self._widen(rival, reader):
                plan.rival = None
            elif not reader.has_verb:
                rival.act = clause.act
        else:
            return False
        return True

    def _widen(self, rival: Clause, reader: "ClauseReader") -> bool:
        """Read "a dog or a cat" as one kind of thing."""
        own, other = self.clause.subject, rival.subject
        if self.plan.want == "who" or not (own and other and own.noun and other.noun):
            return False
        if own.traits or other.traits or other.clauses or other.rank is not None:
            return False
        labels = tuple(dict.fromkeys([*own.noun.labels, *other.noun.labels]))
        own.noun = own.noun._replace(
            singular=f"{own.noun.singular} or {other.noun.singular}", labels=labels
        )
        for each in fields(Clause):
            if each.name != "subject" and getattr(rival, each.name) != getattr(Clause(), each.name):
                setattr(self.clause, each.name, getattr(rival, each.name))
        self.has_verb |= reader.has_verb
        return True

    def _looks(self) -> bool:
        subject = self.clause.subject
        is_person = not subject or bool(subject.noun and subject.noun.is_person)
        if self.scan.peek("with") and (
            self.clause.act.takes_object or self.clause.act is acts.WALK
        ):
            return False
        if is_person and (traits := take_looks(self.state)):
            self._close_relative()
        elif (
            is_adjective(self.scan.word, is_person)
            and subject
            and subject.noun
            and (not self.state.words.is_content([*self.scan.ahead(2), ""][1]))
        ):
            self._close_relative()
            traits = adjective_traits([self.scan.skip()], is_person)
            traits = [t._replace(kind="guess") if t.kind == "hint" else t for t in traits]
        elif self.plan.want in ("colour", "looks") and (
            found := self.scan.take(
                r"(?:wear(?:s|ing)?|wore|worn|ha(?:ve|s|d) on|dressed(?: in)?|looks? like)|'s (\S+)"
            )
        ):
            self._close_relative()
            if found[1] in (*GARMENTS, "hair"):
                self.plan.aspect = GARMENTS.get(found[1], "hair")
            elif found[1]:
                self.plan.unused.append(found[1])
            return True
        else:
            return False
        self.clause.traits = [*self.clause.traits, *traits]
        return True

    def _quotation(self) -> bool:
        scan, clause = self.scan, self.clause
        written = scan.take(
            r"(?:(?:the|an?|any) )?(?:words?|phrase|text|sign|title|caption)"
            r"(?: (?:that )?(?:say|says|saying|said|reads?|reading))?(?! (?:in|on|at|is|was|,) )(?= \S)"
        )
        if written and not scan.peek(r"§\d+") and self.state.words.verbs.starting(scan.ahead()):
            scan.at, written = written.start(), None
        if written and scan.take("about"):
            written = None
        spoken = (
            self._after_verb and (clause.act is acts.SAY or scan.take("about")) and not clause.quote
        )
        if found := scan.take(r"§(\d+)"):
            clause.quote = self.state.quotes[int(found[1])]
        elif written or (
            spoken and self.plan.want != "said" and not scan.peek("any(?:thing)?|something")
        ):
            start = scan.at
            while not scan.done and not scan.peek(
                r",|at \d\S*|(?:on|in) (?:the )?(?:screen|video|clip)|first|appears?|comes? up|shown|show up|displayed|(?:is|was|get) \S+|said|spoken|mentioned|before|after|anywhere"
            ):
                scan.skip()
            clause.quote = scan.since(start)
        else:
            return bool(spoken and scan.take("anything|something"))
        if clause.act not in (acts.SAY, acts.TALK):
            clause.act = acts.SHOW
        else:
            clause.act = acts.SAY
        self._after_verb = False
        return True

    def _adverb(self) -> bool:
        scan, clause = self.scan, self.clause
        if scan.take("not|never"):
            clause.negated = True
        elif scan.take("ever|at (?:any|some|one) (?:time|point|moment)"):
            if (clause.subject and clause.subject.amount) or scan.peek(
                r"(?:(?:more|fewer|less) than |at least )?(?:\d+|one) \S+"
            ):
                clause.at_once |= clause.act is PRESENT and not self.has_do
        elif scan.take("(?:on )?average|typically|usually"):
            self.plan.average = True
        elif scan.take("empty|deserted|unoccupied|vacant"):
            self._set_act(EMPTY)
        elif scan.take("stationary|motionless"):
            self._set_act(acts.STILL)
        elif scan.take("next") and not scan.peek("to"):
            clause.rank = 0
        elif scan.text[: scan.at].endswith("next ") and scan.peek("to") and not self.has_verb:
            scan.at -= len("next ")
            return self._complement()
        elif (
            scan.word == "last"
            and self.has_do
            and not self.has_verb
            and scan.peek(r"last(?= $| (?:,|for|more|less|longer|over|at) )")
        ):
            scan.skip()
            self.has_verb = True
        elif found := scan.take(
            rf"(?:for )?the (first|last|second|third) time|({'|'.join(ORDINALS)})"
        ):
            if found[2] and not (clause.subject or self.has_verb or self._precedes_verb()):
                scan.at = found.start()
                return False
            clause.rank = ORDINALS[found[1] or found[2]]
        else:
            return False
        return True

    def _precedes_verb(self) -> bool:
        ahead = self.scan.ahead()
        is_noun = bool(ahead) and ahead[0] in self.state.words.verbs.nouns
        return not is_noun and (
            not ahead or ahead[0] in (*SEEN, ",") or bool(self.state.words.verbs.starting(ahead))
        )

    def _take_verb(self) -> Act | None:
        scan, ahead = self.scan, self.scan.ahead()
        if not (found := self.state.words.verbs.starting(ahead)):
            return None
        act, size = found
        if size > 1 and ahead[size - 1] in ("in", "by", "into"):
            # The particle may be a preposition after all: "walk in the first minute", "come by 3pm".
            start, probe = scan.at, Clause()
            scan.skip(size - 1)
            is_time = take_setting(self.state, probe, False) and probe.when.phrase
            scan.at = start
            if is_time and (short := self.state.words.verbs.starting(ahead[:1])):
                act, size = short
        scan.skip(size)
        return act

    def _verb(self) -> bool:
        scan, clause, words = self.scan, self.clause, self.state.words
        ahead = scan.ahead(2)
        starts_phrase = (
            not clause.subject
            and not self.has_verb
            and self.plan.want != "who"
            and (
                " ".join(ahead) in words.nouns
                or (
                    len(ahead) > 1
                    and ahead[1] in words.nouns
                    and ahead[0].endswith(("ing", "parked"))
                )
                or (scan.word in words.verbs.nouns and (scan.word.endswith("s") or not self._outer))
            )
        )
        if starts_phrase or scan.word == "last" or not (act := self._take_verb()):
            return False
        self._set_act(act)
        return True

    def _set_act(self, act: Act) -> None:
        clause = self.clause
        if clause.act is acts.SHOW and act in (acts.APPEAR, acts.ENTER, acts.SAY, PRESENT):
            act = acts.SAY if act is acts.SAY else acts.SHOW
        elif act is PRESENT and not self.is_relative and clause.act is not PRESENT:
            act = clause.act
        elif self.has_verb and (clause.act is not PRESENT or self.is_relative):
            self._demote()
        clause.act, self.has_verb, self._after_verb = act, True, True

    def _demote(self) -> None:
        """A second verb shows that what was read so far only said who is meant."""
        clause = self.clause
        clause.subject = clause.subject or Thing("person", PERSON)
        clause.subject.clauses.append(replace(clause, subject=None, each_time=False))
        for each in fields(Clause):
            if each.name != "subject":
                setattr(clause, each.name, getattr(self._bare, each.name))
        self.has_verb = self.is_relative = self._after_verb = False

    def _close_relative(self) -> None:
        if self.has_verb and self.is_relative:
            self._demote()

    def _function_word(self) -> bool:
        scan, clause, word = self.scan, self.clause, self.scan.word
        if word in ("there", "here", "around", "occupied") or word in SEEN:
            if clause.subject and word in ("there", "here", "visible", "seen", "present"):
                self._close_relative()
                self.has_verb |= self.is_relative
            self.is_existential |= not clause.subject
        elif word in AUXILIARIES and word != "'s":
            if (
                word in ("do", "does", "did")
                and clause.subject
                and not self.has_verb
                and not self._outer
            ):
                return self._front_object()
            self.has_do |= word in ("do", "does", "did")
        elif word in ("who", "that", "which") and clause.subject and not self.has_verb:
            self.is_relative = True
        elif word in ("to", "and") and self.state.words.verbs.starting(scan.ahead()[1:]):
            self.is_relative |= word == "to" and not self.has_verb
        elif word != ",":
            return False
        scan.skip()
        return True

    def _front_object(self) -> bool:
        """In "how many people did she meet", the first phrase proves to be the object."""
        self.scan.skip()
        self.has_do, start = True, self.scan.at
        is_other = take_setting(self.state, Clause(), False) or self.scan.peek("not|we|you|i|it")
        self.scan.at = start
        if not is_other and self.plan.want in ("count", "who") and not self.is_relative:
            self.clause.object, self.clause.subject = self.clause.subject, None
            self.plan.asks_object = True
        return True

    def _filler(self) -> bool:
        scan = self.scan
        if (
            scan.peek("this")
            and self.state.words.is_content([*scan.ahead(2), ""][1])
            and scan.ahead(2)[1] in self.state.words.nouns
        ):
            return False
        if self.plan.want == "happened" and scan.take("doing|up to|get up to"):
            return True
        return bool(scan.take(_FILLER))

    def _complement(self) -> bool:
        """Read a preposition and what it governs."""
        scan, clause, start = self.scan, self.clause, self.scan.at
        found = scan.take(_BESIDE) or (scan.word in PREPOSITIONS and scan.take(r"\S+"))
        if not found:
            return False
        preposition, after = found[0].strip(), scan.at
        if preposition == "with" and clause.act in (acts.WALK, acts.PASS):
            clause.act = acts.WALK_WITH
        is_setting = take_setting(self.state, Clause(), False) and scan.text[after:].split()[
            0
        ] in PREPOSITIONS | {"yesterday", "today"}
        scan.at = after
        is_dangling = is_setting or (
            not self.state.words.is_content(scan.word)
            and not scan.peek(r"an?|the|any|some|his|her|him|their|them|another|\d+|this|that")
        )
        if is_dangling or scan.peek("(?:first|last)(?= $| ,| after| before)"):
            if preposition in ("with", "next to", "beside", "near") and clause.act is PRESENT:
                self._set_act(acts.NEAR)
            elif preposition in ("behind", "past", "over", "under", "against", "without"):
                self._leave_behind(preposition)
            return True
        if (
            clause.subject is None
            and not self.has_verb
            and self.plan.want not in ("who", "count")
            and preposition in ("of", "for")
        ):
            return True
        thing = take_phrase(self.state)
        if not isinstance(thing, Thing):
            scan.at = start
            self.plan.unused.append(scan.skip())
        elif (preposition == "of" and not clause.subject) or (
            preposition in ("of", "by")
            and clause.each_time
            and clause.subject
            and clause.subject.words == "anyone"
        ):
            clause.subject = thing
        elif (
            thing.noun
            and clause.act.takes_object
            and not clause.object
            and preposition in ("with", "to", "at", "by", "from")
        ):
            clause.object = thing
            if preposition == "by" and not clause.act.mutual:
                clause.subject, clause.object = thing, clause.subject
                self.plan.asks_object = self.plan.want == "who" and clause.object is None
        elif (
            thing.noun
            and found.re.pattern.startswith(f"(?:{_BESIDE}")
            and not clause.beside
            and preposition not in ("behind", "in front of")
        ):
            clause.beside = thing
        elif thing.rank is None and not thing.entities and not thing.traits[1:]:
            clause.traits = [*clause.traits, Trait("guess", scan.since(start), "around")]
        else:
            self.plan.unused.append(scan.since(start))
        return True

    def _leave_behind(self, particle: str) -> None:
        if particle == "behind" and self.clause.act in (acts.EXIT, acts.ABANDON):
            self.clause.act = acts.ABANDON
        else:
            self.plan.unused.append(particle)

    def _phrase(self) -> bool:
        scan, clause, start = self.scan, self.clause, self.scan.at
        is_bare = self.state.words.is_content(scan.word) and scan.word not in self.state.words.nouns
        if (
            is_bare
            and (clause.subject or self.plan.want == "who")
            and not self.has_verb
            and not self.plan.aspect == "which"
        ):
            if not any(word in self.state.words.nouns for word in scan.ahead(2)[1:]):
                return False
        if not (thing := take_phrase(self.state)):
            return False
        self._after_verb = False
        if isinstance(thing, Happening):
            self._happening(thing)
        elif not clause.subject and (
            not self.has_verb
            or self.plan.measure
            or (clause.rank is not None and not clause.act.takes_object)
            or (self.plan.want not in ("who", "count") and not self._outer)
        ):
            clause.subject, self._bare = thing, replace(clause)
        elif self.has_verb and not clause.object and self._accepts(thing):
            pass
        elif (
            clause.subject
            and thing.rank is not None
            and not (thing.traits or self.has_verb)
            and self.plan.want == "whether"
        ):
            clause.rank = thing.rank
        elif (
            clause.subject
            and thing.noun
            and thing.rank is None
            and not thing.clauses
            and not self.has_do
            and (
                clause.subject.noun
                and set(thing.noun.labels) & set(clause.subject.noun.labels)
                and (not self.has_verb or self.is_relative)
            )
        ):
            self._close_relative()
            clause.traits = [*clause.traits, *thing.traits]
            if not thing.traits:
                self.plan.unused.append(scan.since(start))
        else:
            self.plan.unused.append(scan.since(start))
        return True

    def _accepts(self, thing: Thing) -> bool:
        """Make the thing the verb's object, which may change what the verb means."""
        clause, act = self.clause, self.clause.act
        if act is acts.EXIT and thing.noun and set(thing.noun.labels) <= PORTABLE:
            clause.act, clause.object = acts.ABANDON, thing
        elif act is acts.PASS and thing.noun:
            clause.act, clause.object = acts.NEAR, thing
        elif thing.words in ("anything", "something") and act.takes_object:
            pass
        elif thing.noun and act.takes_object:
            clause.object = thing
        else:
            return False
        return True

    def _happening(self, named: Happening) -> None:
        clause = self.clause
        self._set_act(named.act)
        self._after_verb = False
        clause.each_time, clause.definite = True, named.definite
        clause.rank, clause.times = named.rank, named.amount
        clause.extreme = named.extreme or clause.extreme
        if self.plan.want != "who" or self._outer:
            clause.subject = clause.subject or Thing("anyone", PERSON)

    def _unknown(self) -> bool:
        scan, clause, word = self.scan, self.clause, self.scan.word
        if word == "and" and clause.subject and not clause.object and not self.has_verb:
            start = scan.at
            scan.skip()
            if isinstance(thing := take_phrase(self.state), Thing) and thing.noun:
                self._partner = thing
                return True
            scan.at = start
        if self.state.words.is_content(word) and word.isascii():
            name = self.state.words.meanings.act(word) if not self.has_verb else ""
            if act := next((each for each in acts.ACTS if each.name == name), None):
                self.plan.glosses.append(f"“{scan.skip()}” as {act.name}")
                self._set_act(act)
                return True
            if word.endswith("ing") and len(word) > 5 and (said := take_description(self.state)):
                clause.traits = [*clause.traits, Trait("guess", said, "around")]
                return True
        self.plan.unused.append(scan.skip())
        return True

    _partner: Thing | None = None

    def _finish(self) -> None:
        clause, subject = self.clause, self.clause.subject
        if partner := self._partner:
            if clause.act.mutual and not clause.object:
                clause.object = partner
            elif clause.at_once:
                clause.at_once = False
                clause.anchors = [*clause.anchors, Anchor("while", Clause(partner))]
            else:
                self.plan.unused.append(f"and {partner.words}")
        if not subject:
            return
        is_handled = subject.noun and set(subject.noun.labels) <= PORTABLE and not clause.object
        if is_handled and (
            clause.act.name in ("take", "put down", "abandon", "give", "carry")
            or (clause.act is acts.EXIT and not self.has_do)
        ):
            clause.act = acts.ABANDON if clause.act is acts.EXIT else clause.act
            clause.subject, clause.object = Thing("anyone", PERSON), subject
            self.plan.asks_object = self.plan.want in ("count", "who") and not self._outer
        elif self.is_relative and subject.rank is not None and clause.rank is None:
            # "The first person to leave" is the first of those who left.
            clause.rank, subject.rank, subject.reference = subject.rank, None, "any"
        if self.plan.want == "who" and not self._outer and not self.is_relative and subject.is_one:
            self.plan.asks_object |= clause.act.takes_object and not clause.object
