"""The fixed questions by which the model is calibrated and measured."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from tools.starter import corpus
from tools.starter.corpus import HELD_OUT, SCALES, Example, Split
from tools.starter.topic.model import LENGTH, MAX_OPTIONS, Grid, Prompt, Starter, Text
from tools.starter.topic.questions import paired

_YES_NO = ("no", "yes")
_INSTRUCTIONS = {
    "banking77": "What does the customer want?",
    "clinc150": "What does the user want?",
    "hwu64": "What does the user want?",
    "snips": "What does the user want?",
    "dbpedia14": "What is this text about?",
    "goemotions": "What emotion does this express?",
    "sms-spam": "Is this message spam?",
    "cebab-stars": "How many stars?",
    "vader-tweets": "What is the sentiment?",
    "emobank-valence": "What is the sentiment?",
    "emobank-arousal": "How excited is the writer?",
    "politeness": "How polite is this?",
    "convabuse": "How abusive is this?",
}
_SAMPLED_OPTIONS = 20


class Case(NamedTuple):
    state: str
    instruction: str
    options: tuple[str, ...]
    answer: int


@dataclass(frozen=True)
class Benchmark:
    name: str
    held_out: bool
    cases: list[Case]
    baseline: list[Case] | None = None
    """The same rows as plain embedding similarity can answer them, where that comparison is made."""

    @property
    def answers(self) -> Tensor:
        return torch.tensor([case.answer for case in self.cases])


def benchmarks(data: Path, split: Split, limit: int | None = None) -> Iterator[Benchmark]:
    for name in sorted(path.name for path in data.iterdir() if path.is_dir()):
        rng = random.Random(name)
        labels = SCALES.get(name) or sorted(
            corpus.by_label(corpus.read(data, name, "validation" if name in HELD_OUT else "train"))
        )
        examples = corpus.read(data, name, split)[:limit]
        count = _SAMPLED_OPTIONS if len(labels) > MAX_OPTIONS else len(labels)
        cases = [_choice(rng, name, row, labels, count) for row in examples]
        if name not in HELD_OUT:
            yield Benchmark(name, False, cases)
            continue
        yield Benchmark(name, True, cases, baseline=cases)
        if name == "dbpedia14":
            cases = [_choice(rng, name, row, labels, 7) for row in examples]
            yield Benchmark(f"{name}, 7 topics", True, cases, baseline=cases)
        if name == "vader-tweets":
            yield from _polarity(name, [row for row in examples if row.label != "neutral"])
        else:
            yield Benchmark(f"{name}, about X?", True, [_is_about(rng, row, labels) for row in examples])


def _polarity(name: str, examples: list[Example]) -> Iterator[Benchmark]:
    # Similarity to "no" and "yes" would mean nothing, so the baseline gets the two sides by name.
    baseline = [Case(row.text, "", ("negative", "positive"), int("positive" in row.label)) for row in examples]
    for side in ("positive", "negative"):
        cases = [Case(row.text, f"Is this tweet {side}?", _YES_NO, int(side in row.label)) for row in examples]
        yield Benchmark(f"{name}, {side}?", True, cases, baseline)


def _choice(rng: random.Random, name: str, example: Example, labels: list[str], count: int) -> Case:
    instruction = _INSTRUCTIONS.get(name) or paired(name, example.text2)
    if count < len(labels):
        labels = [example.label, *rng.sample([label for label in labels if label != example.label], count - 1)]
        rng.shuffle(labels)
    options = _YES_NO if name == "sms-spam" else tuple(labels)
    return Case(example.text, instruction, options, labels.index(example.label))


def _is_about(rng: random.Random, example: Example, labels: list[str]) -> Case:
    truth = rng.random() < 0.5
    subject = example.label if truth else rng.choice([label for label in labels if label != example.label])
    return Case(example.text, f"Is this about {subject}?", _YES_NO, int(truth))


@torch.no_grad()
def model_logits(model: Starter, cases: list[Case], bfloat16: bool = False) -> Tensor:
    """Return [cases, options], with each state cut as it would be to fit the package's row."""
    logits = []
    for start in range(0, len(cases), 64):
        by_prompt: dict[tuple[str, tuple[str, ...]], list[int]] = defaultdict(list)
        for index in range(start, min(start + 64, len(cases))):
            by_prompt[cases[index].instruction, cases[index].options].append(index)
        grids = []
        for (instruction, options), indexes in by_prompt.items():
            prompt = Prompt(model.tokenize(instruction), [model.tokenize(option) for option in options])
            grids.append(Grid([fit_state(model.tokenize(cases[index].state), prompt) for index in indexes], [prompt]))
        order = torch.tensor([index for indexes in by_prompt.values() for index in indexes]).argsort()
        logits.append(torch.cat(model(grids, bfloat16))[order, 0])
    return torch.cat(logits)


def fit_state(state: Text, prompt: Prompt) -> Text:
    delimiters = 3 + 2 * len(prompt.options)
    return state[: LENGTH - delimiters - len(prompt.instruction) - sum(map(len, prompt.options))]


def similarity_scores(model: Starter, cases: list[Case]) -> Tensor:
    """The baseline: the untuned backbone's cosine between the state and each option."""
    options = sorted({option for case in cases for option in case.options})
    states = model.embed([model.tokenize(case.state)[: LENGTH - 2] for case in cases])
    cosines = states @ model.embed([model.tokenize(option) for option in options]).T
    return cosines.gather(1, torch.tensor([[options.index(option) for option in case.options] for case in cases]))
