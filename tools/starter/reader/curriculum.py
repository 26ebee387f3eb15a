"""The reader's training mixture."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from tools.starter import corpus
from tools.starter.reader import public
from tools.starter.reader.lesson import Lesson
from tools.starter.reader.written import Maker, Written
from tools.starter.topic.curriculum import Curriculum as TopicCurriculum
from tools.starter.topic.model import Starter

T = TypeVar("T")


class Curriculum:
    def __init__(self, data: Path, condaqa: Path, rng: random.Random, public_only: bool) -> None:
        self.rng = rng
        snli = corpus.read(data, "snli-cad", "train")
        # Its neutral rows are so strict that, in full, they teach the reader to doubt plain paraphrases.
        pairs = self._in_turn([row for row in snli if row.label != "neutral" or rng.random() < 0.25])
        triples = self._in_turn(snli)
        self._mixture: dict[str, tuple[float, Maker]] = {
            "boolq": (4 if public_only else 2, self._in_turn(public.boolq(data, "train"))),
            "condaqa": (3, self._in_turn(public.condaqa(condaqa))),
            "snli-cad": (5 if public_only else 12, lambda: public.inference(rng, pairs())),
        }
        if public_only:
            return
        written = Written(rng, "train", public.everyday(data))
        intents = self._in_turn(corpus.read(data, "nlupp", "train"))
        topics = TopicCurriculum(data, Starter(), rng)
        self._mixture |= written.mixture | {
            "snli-cad in context": (4, lambda: written.in_context(public.inference(rng, pairs()))),
            "snli-cad, three-way": (1, lambda: public.three_way(rng, triples())),
            "nlupp": (4, lambda: public.intent(rng, intents())),
            # The gate sends the reader some questions on topic and tone, so it must not be lost on them.
            "topic": (8, lambda: public.from_episodes(rng, topics.draw)),
        }

    def draw(self) -> tuple[str, Lesson]:
        source = self.rng.choices(list(self._mixture), [weight for weight, _ in self._mixture.values()])[0]
        return source, self._mixture[source][1]()

    def _in_turn(self, items: Sequence[T]) -> Callable[[], T]:
        def shuffled() -> Iterator[T]:
            while True:
                yield from self.rng.sample(items, len(items))

        return shuffled().__next__
