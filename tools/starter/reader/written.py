"""Draws model-written lessons, and hides a lesson's deciding sentence among others."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from tools.starter.reader import prose, records
from tools.starter.reader.lesson import Lesson, Part, part_of
from tools.starter.reader.material import CHOICES, FACTS
from tools.starter.wording import READING

Maker = Callable[[], Lesson]
_FUNCTION_WORDS = frozenset(
    re.findall(r"\w+", "the has was did does are been have this that not and for any all there")
)


def _stems(text: str) -> set[str]:
    return {word[:4] for word in re.findall("[a-z]{3,}", text.lower()) if word not in _FUNCTION_WORDS}


class Written:
    def __init__(self, rng: random.Random, part: Part, everyday: Sequence[str]) -> None:
        """`everyday` holds real sentences on other subjects."""
        self._rng, self._everyday = rng, everyday
        facts = [fact for fact in FACTS if part_of(fact.questions[0]) == part]
        choices = [choice for choice in CHOICES if part_of(choice.instructions[0]) == part]
        # Many of the others, such as "It worked", could be about anything and so change an answer.
        self._statements = [
            text for fact in facts for text in fact.true + fact.false + fact.unsaid if text[:4] == "The "
        ]
        self.mixture: dict[str, tuple[float, Maker]] = {
            "fact": (22, lambda: self.in_context(prose.fact(rng, facts))),
            "choice": (6, lambda: self.in_context(prose.choice(rng, choices))),
            "event": (6, lambda: self.in_context(prose.event(rng))),
            "attribute": (5, lambda: self.in_context(prose.attribute(rng))),
            "role": (8, lambda: self.in_context(prose.role(rng))),
            "wish": (3, lambda: self.in_context(prose.wish(rng))),
            "quantity": (1, lambda: self.in_context(prose.quantity(rng))),
            "json attribute": (4, lambda: records.attribute(rng)),
            "json event": (3, lambda: records.event(rng)),
            "json role": (1, lambda: records.role(rng)),
            "json count": (2, lambda: records.count(rng)),
        }

    def in_context(self, lesson: Lesson) -> Lesson:
        rng = self._rng
        count = rng.choices([0, 1, 2, 3, 4, 6, 11], [44, 10, 12, 12, 15, 5, 2])[0]
        sentences = self._distractors(lesson, count)
        if count and lesson.options[0] == "no" and rng.random() < 0.07:
            # Most passages of a long state say nothing to the point.
            lesson = replace(lesson, answer=0)
        else:
            sentences.insert(rng.randint(0, count), lesson.state)
        state = rng.choices([" ", "\n"], [9, 1])[0].join(sentences)
        if rng.random() < 0.1:
            state = records.among_others(rng, {rng.choice(READING["text_keys"]): state})
        return replace(lesson, state=state)

    def _distractors(self, lesson: Lesson, count: int) -> list[str]:
        rng, taken = self._rng, _stems(f"{lesson.instruction} {' '.join(lesson.options)}")
        found: list[str] = []
        while len(found) < count:
            kind = rng.random()
            if kind < 0.15:
                text = rng.choice([prose.event, prose.attribute, prose.role])(rng).state
            elif kind < 0.25 and (subject := re.search(r"\b[Tt]he [a-z]+(?= (is|was|has) )", lesson.state)):
                # Naming the subject again must not count as an answer.
                found.append(rng.choice(READING["asides"]).format(subject[0].lower()).capitalize())
                continue
            else:
                text = rng.choice(rng.choice([READING["fillers"], self._statements, self._everyday]))
            if not _stems(text) & taken:
                found.append(text)
        return found
