"""The reader's training mixture."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from tools.starter import corpus
from tools.starter.reader import public
from tools.starter.reader.lesson import Lesson
from tools.starter.reader.taught import Taught, purpose
from tools.starter.reader.written import Maker, Written
from tools.starter.topic.curriculum import Curriculum as TopicCurriculum
from tools.starter.topic.model import Starter
from tools.starter.wording import ASKING

T = TypeVar("T")
GUIDED_SHARE = 0.1


class Curriculum:
    def __init__(self, data: Path, repositories: Path, labels: Path, rng: random.Random) -> None:
        self.rng = rng
        snli = corpus.read(data, "snli-cad", "train")
        # Its neutral rows are so strict that, in full, they teach the reader to doubt plain paraphrases.
        pairs = self._in_turn([row for row in snli if row.label != "neutral" or rng.random() < 0.25])
        written = Written(rng, "train", public.everyday(data))
        intents = self._in_turn(corpus.read(data, "nlupp", "train"))
        topics = TopicCurriculum(data, Starter(), rng)
        self._mixture: dict[str, tuple[float, Maker]] = written.mixture | {
            "taught": (48, Taught(rng, labels).draw),
            "purpose": (8, lambda: purpose(rng)),
            "topic": (22, lambda: public.from_episodes(rng, topics.draw)),
            "dialogue acts": (6, public.dialogue_acts(rng, repositories)),
            "answer sentences": (7, self._in_turn(public.answer_sentences(rng, repositories))),
            "nlupp": (5, lambda: public.intent(rng, intents())),
            "boolq": (1, self._in_turn(public.boolq(data, "train"))),
            "condaqa": (2, self._in_turn(public.condaqa(repositories))),
            "snli-cad": (6, lambda: public.inference(rng, pairs())),
            "snli-cad in context": (2, lambda: written.in_context(public.inference(rng, pairs()))),
        }

    def draw(self) -> tuple[str, Lesson]:
        source = self.rng.choices(list(self._mixture), [weight for weight, _ in self._mixture.values()])[0]
        lesson = self._mixture[source][1]()
        if lesson.instruction and self.rng.random() < GUIDED_SHARE:
            # The host puts guidance before the question, wherever the caller wrote it.
            guidance = self.rng.sample(ASKING["guidance"], self.rng.choice([1, 1, 2, 3, 4]))
            lesson = replace(lesson, instruction=" ".join([*guidance, lesson.instruction]))
        return source, lesson

    def _in_turn(self, items: Sequence[T]) -> Callable[[], T]:
        def shuffled() -> Iterator[T]:
            while True:
                yield from self.rng.sample(items, len(items))

        return shuffled().__next__
