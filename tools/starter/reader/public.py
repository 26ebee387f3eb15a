"""The public sets as yes/no questions."""

import json
import random
import re
from collections.abc import Callable
from pathlib import Path

from tools.starter import corpus
from tools.starter.corpus import Example, Split
from tools.starter.reader.lesson import Lesson, is_yes_no
from tools.starter.topic.curriculum import Episode

_AUXILIARY = re.compile(
    r"((?:(?!who |that |which |while |as |and )[\w'-]+ ){1,9}?)(is|are|was|were|can|will) (?!not)(.+)"
)
_FRAMES = (
    "Is it true that {}?",
    "Does it follow that: {}",
    "Does the text say that {}?",
    "Is this true: {}",
    "Does this imply that {}?",
    'Is the statement "{}" correct?',
    "True or false: {}.",
    "{}.",
    "{}?",
)
_SENTENCE_END = re.compile(r"(?<=[a-z)\"][.?!]) (?=[A-Z])")


def as_question(rng: random.Random, statement: str) -> str:
    statement = statement.rstrip(". ")
    if (parts := _AUXILIARY.fullmatch(statement)) and rng.random() < 0.7:
        return f"{parts[2].capitalize()} {parts[1].lower()}{parts[3]}?"
    return rng.choice(_FRAMES).format(statement)


def inference(rng: random.Random, row: Example) -> Lesson:
    return Lesson(row.text, as_question(rng, row.text2), int(row.label == "entailment"), said=row.label != "neutral")


def three_way(rng: random.Random, row: Example) -> Lesson:
    options = ("contradiction", "neutral", "entailment")
    return Lesson(row.text, as_question(rng, row.text2), options.index(row.label), options, said=None)


def boolq(data: Path, split: Split) -> list[Lesson]:
    return [Lesson(row.text, row.text2, int(row.label == "yes")) for row in corpus.read(data, "boolq", split)]


def condaqa(path: Path) -> list[Lesson]:
    """Questions on what a negation implies. Only the negated or edited sentence and the one before it are kept."""
    lessons = []
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        sentences = _SENTENCE_END.split(row["sentence1"])
        edited = [sentence for sentence in sentences if sentence not in row["original passage"]]
        deciding = edited or [row["original sentence"]]
        if row["label"] in ("YES", "NO") and len(deciding) == 1 and deciding[0] in sentences:
            at = sentences.index(deciding[0])
            state = " ".join(sentences[max(at - 1, 0) : at + 1])
            lessons.append(Lesson(state, row["sentence2"], int(row["label"] == "YES")))
    return [lesson for lesson in lessons if len(f"{lesson.state} {lesson.instruction}".split()) <= 65]


def intent(rng: random.Random, row: Example) -> Lesson:
    who = rng.choice(["the customer", "the user", "the writer"])
    question = row.text2
    if rng.random() < 0.6:
        question = question.replace("is the intent to", f"Does {who} want to").replace("the intent ask", f"{who} ask")
    return Lesson(row.text, question, int(row.label == "yes"), said=True if row.label == "yes" else None)


def from_episodes(rng: random.Random, draw: Callable[[], Episode]) -> Lesson:
    """One clear case from the topic network's training, with yes and no equally likely."""
    wanted = rng.randint(0, 1)
    while True:
        episode = draw()
        asked = rng.choice(episode.asked)
        cases = [
            (example.text, target.index(max(target)))
            for example, target in zip(episode.examples, asked.targets, strict=True)
            if target and max(target) > 0.75 and len(example.text) < 300
        ]
        if is_yes_no(asked.options):
            cases = [case for case in cases if case[1] == wanted]
        if cases and 2 <= len(asked.options) <= 8:
            text, answer = rng.choice(cases)
            return Lesson(text, asked.instruction, answer, tuple(asked.options), said=None)


def everyday(data: Path) -> list[str]:
    """Short real sentences, to serve as distractors."""
    texts = (row.text for row in corpus.read(data, "emobank-valence", "train"))
    return [text for text in texts if 25 < len(text) < 80 and text.endswith(".")]
