"""Teach the gate the kinds of question, then fit its mixes on rows that neither network trained on."""

import argparse
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from tools.starter import contrasts, corpus
from tools.starter.benchmarks import Case, benchmarks
from tools.starter.gate import BOTH, FACT, FEW_OPTIONS, MAX_READ_OPTIONS, TOPIC, Gate
from tools.starter.reader import prose, public, rows
from tools.starter.reader.lesson import YES_NO, Lesson, is_yes_no
from tools.starter.reader.material import CHOICES, split
from tools.starter.reader.network import Reader
from tools.starter.reader.written import Written
from tools.starter.reference import Model, Question
from tools.starter.topic.curriculum import Curriculum
from tools.starter.wording import FRAMES, GATE, READING, TRAITS, phrase

EPISODES = 900
LESSONS = 5000
STEPS = 1500
# Heavy, so that wording unlike any that the gate has seen leaves it in doubt, which runs the reader.
INPUT_DROPOUT = 0.4
ROWS_PER_BENCHMARK = 80
# The gate takes some new topics for facts, so the mix for facts must not drop the topic network altogether.
MISTAKEN_SHARE = 0.25
# Holds a mix near its starting value where few rows bear on it.
MIX_PRIOR = 0.02
_WISH = re.compile(r"\b(want|asking for|trying to|like to|request(ed|ing)?\b(?! about))", re.IGNORECASE)
_TICKET_FACTS = ("refund", "leaving", "human", "broken")


class Answered(NamedTuple):
    kinds: Tensor
    yes_no: bool
    topic_logits: Tensor
    scores: Tensor
    answer: int
    weight: float


def _question(instruction: str, options: tuple[str, ...] | list[str]) -> Question:
    return Question(instruction, tuple(options), is_yes_no(options))


def _topic_questions(rng: random.Random, curriculum: Curriculum) -> Iterator[tuple[Question, int]]:
    for _ in range(EPISODES):
        episode = curriculum.draw()
        labels = {example.label for example in episode.examples}
        if len(episode.asked) == len(episode.examples) and all(example.text2 for example in episode.examples):
            continue  # Rows that each bring their own question: boolq and the like.
        is_ticket = "refund" in episode.examples[0].traits
        for asked in episode.asked[: -4 if is_ticket else None]:
            question = _question(asked.instruction, asked.options)
            both = question.yes_no and ("unknown" in labels or _WISH.search(f"{asked.instruction} {asked.options[1]}"))
            yield question, BOTH if both else TOPIC
    for _ in range(EPISODES):
        instruction, names = rng.choice(GATE["choices"]).split(": ")
        options = rng.sample(split(names, ","), rng.randint(3, 7))
        yield _question(rng.choice([instruction, phrase(rng, FRAMES["topic"]["choose"])]), options), TOPIC
        subject = rng.choice([rng.choice(GATE["subjects"]), options[0]])
        yield _question(rng.choice([phrase(rng, FRAMES["about"], subject), rng.choice(GATE["tones"])]), YES_NO), TOPIC
    for _ in range(EPISODES // 3):
        yield _question(phrase(rng, TRAITS[rng.choice(_TICKET_FACTS)]["high"]), YES_NO), BOTH


def _reading_questions(rng: random.Random, data: Path) -> Iterator[tuple[Question, int]]:
    weights, makers = zip(*Written(rng, "train", READING["fillers"]).mixture.values(), strict=True)
    lessons: list[Lesson] = [make() for make in rng.choices(makers, weights, k=LESSONS)]
    lessons += rng.sample(public.boolq(data, "train"), LESSONS // 5)
    for row in rng.sample(corpus.read(data, "snli-cad", "train"), LESSONS // 4):
        lessons.append(public.three_way(rng, row) if rng.random() < 0.1 else public.inference(rng, row))
    lessons += [prose.choice(rng, CHOICES) for _ in range(LESSONS // 10)]
    for lesson in lessons:
        question = _question(lesson.instruction, lesson.options)
        yield question, BOTH if question.yes_no and _WISH.search(lesson.instruction) else FACT
    # Few written choices have many options, so their synonyms stand in.
    for choice in rng.choices(CHOICES, k=LESSONS // 15):
        names = [name for option in choice.options for name in option.names]
        yield _question(rng.choice(choice.instructions), rng.sample(names, min(len(names), rng.randint(5, 8)))), FACT


def teach_kinds(model: Model, data: Path, rng: random.Random) -> None:
    labelled = [*_topic_questions(rng, Curriculum(data, model.topics, rng)), *_reading_questions(rng, data)]
    labelled = [(question, kind) for question, kind in labelled if 2 <= len(question.options) <= MAX_READ_OPTIONS]
    inputs = torch.stack([model.prepare(question).features for question, _ in labelled])
    kinds = torch.tensor([kind for _, kind in labelled])
    layers = [*model.gate.hidden.parameters(), *model.gate.kind.parameters()]
    optimizer = torch.optim.AdamW(layers, 1e-3, weight_decay=0.5)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for _ in range(STEPS):
        batch = torch.randint(len(kinds), (128,))
        logits = model.gate(functional.dropout(inputs[batch], INPUT_DROPOUT))
        optimizer.zero_grad()
        functional.cross_entropy(logits, kinds[batch], label_smoothing=0.01).backward()
        optimizer.step()
        schedule.step()


def _answers(model: Model, cases: list[Case], weight: float) -> Iterator[Answered]:
    """Run the reader whatever the gate says, so that the mix for topics is fitted too."""
    for case in cases:
        question = _question(case.instruction, case.options)
        prepared = model.prepare(question)
        topic_logits = model.topic_logits(model.encode(case.state), prepared)
        scores = model.scores(case.state, rows.claims(*question))
        yield Answered(prepared.kinds, question.yes_no, topic_logits, scores, case.answer, weight / len(cases))


def _few_options(rng: random.Random, case: Case) -> Case:
    if len(case.options) <= FEW_OPTIONS:
        return case
    kept = sorted([case.answer, *rng.sample([at for at in range(len(case.options)) if at != case.answer], 3)])
    return case._replace(options=tuple(case.options[at] for at in kept), answer=kept.index(case.answer))


def _validation_rows(model: Model, data: Path) -> Iterator[Answered]:
    rng, as_fact = random.Random(0), functional.one_hot(torch.tensor(FACT)).float()
    for benchmark in benchmarks(data, "validation", ROWS_PER_BENCHMARK):
        if benchmark.held_out or len(benchmark.cases[0].options) <= 3:
            for row in _answers(model, [_few_options(rng, case) for case in benchmark.cases], 1):
                yield row
                if benchmark.held_out:
                    yield row._replace(kinds=as_fact, weight=MISTAKEN_SHARE * row.weight)
    for benchmark in contrasts.inference(data, "validation"):
        yield from _answers(model, benchmark.cases, 1)
    for benchmark in contrasts.validation(public.everyday(data), distractors=[4]):
        yield from _answers(model, benchmark.cases, 3)


def fit_mixes(model: Model, data: Path) -> None:
    groups: dict[tuple[bool, int], list[Answered]] = {}
    for row in _validation_rows(model, data):
        groups.setdefault((row.yes_no, len(row.topic_logits)), []).append(row)
    gate, start = model.gate, Gate().mixes.detach()
    optimizer = torch.optim.Adam([gate.mixes], 0.02)
    for _ in range(300):
        loss = MIX_PRIOR * (gate.mixes - start).square().sum()
        for (yes_no, _), group in groups.items():
            kinds, _, topic_logits, scores, answers, weights = zip(*group, strict=True)
            logits = gate.mix(torch.stack(kinds), yes_no).logits(torch.stack(topic_logits), torch.stack(scores), yes_no)
            loss = loss + functional.cross_entropy(logits, torch.tensor(answers), reduction="none") @ torch.tensor(
                weights
            )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        gate.mixes.data[..., :2].clamp_(min=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of labelled sets")
    parser.add_argument("--reader", type=Path, required=True)
    parser.add_argument("--gate", type=Path, required=True, help="file to write")
    parser.add_argument(
        "--kinds-from", type=Path, help="a gate to take the kinds from; they do not depend on the reader"
    )
    arguments = parser.parse_args()
    torch.manual_seed(0)
    model = Model(Reader.from_checkpoint(arguments.reader), Gate())
    if arguments.kinds_from:
        model.gate.load_state_dict(torch.load(arguments.kinds_from))
    else:
        teach_kinds(model, arguments.data, random.Random(0))
    fit_mixes(model, arguments.data)
    print(model.gate.mixes.detach())
    torch.save(model.gate.state_dict(), arguments.gate)


if __name__ == "__main__":
    main()
