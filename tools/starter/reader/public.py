"""The public sets as yes/no questions."""

import json
import random
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tools.starter import corpus
from tools.starter.corpus import Example, Split
from tools.starter.reader.asking import Predicate
from tools.starter.reader.lesson import Lesson, is_yes_no
from tools.starter.topic.curriculum import Episode
from tools.starter.wording import ASKING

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
    return Lesson(row.text, as_question(rng, row.text2), int(row.label == "entailment"))


def boolq(data: Path, split: Split) -> list[Lesson]:
    return [Lesson(row.text, row.text2, int(row.label == "yes")) for row in corpus.read(data, "boolq", split)]


def condaqa(repositories: Path) -> list[Lesson]:
    """Questions on what a negation implies. Only the negated or edited sentence and the one before it are kept."""
    lessons, folder = [], repositories / "CondaQA/data"
    paths = [folder / "condaqa_dev.json", *sorted(folder.glob("few-shot/test_splits/*.json"))]
    for row in (json.loads(line) for path in paths for line in path.read_text(encoding="utf-8").splitlines()):
        passage = sentences(row["sentence1"])
        edited = [sentence for sentence in passage if sentence not in row["original passage"]]
        deciding = edited or [row["original sentence"]]
        if row["label"] in ("YES", "NO") and len(deciding) == 1 and deciding[0] in passage:
            at = passage.index(deciding[0])
            state = " ".join(passage[max(at - 1, 0) : at + 1])
            lessons.append(Lesson(state, row["sentence2"], int(row["label"] == "YES")))
    return [lesson for lesson in lessons if len(f"{lesson.state} {lesson.instruction}".split()) <= 65]


def intent(rng: random.Random, row: Example) -> Lesson:
    who = rng.choice(["the customer", "the user", "the writer"])
    question = row.text2
    if rng.random() < 0.6:
        question = question.replace("is the intent to", f"Does {who} want to").replace("the intent ask", f"{who} ask")
    return Lesson(row.text, question, int(row.label == "yes"))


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
            return Lesson(text, asked.instruction, answer, tuple(asked.options))


def everyday(data: Path) -> list[str]:
    """Short real sentences, to serve as distractors."""
    texts = (row.text for row in corpus.read(data, "emobank-valence", "train"))
    return [text for text in texts if 25 < len(text) < 80 and text.endswith(".")]


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


class Turn(NamedTuple):
    text: str
    acts: frozenset[str]
    """Such as "USER REQUEST" and "USER REQUEST price"."""


def dialogue_turns(repositories: Path) -> list[Turn]:
    """The turns of the Schema-Guided Dialogue set, with what each speaker does in them."""
    turns = []
    for path in sorted((repositories / "dstc8-schema-guided-dialogue/train").glob("dialogues_*.json")):
        for turn in (turn for dialogue in json.loads(path.read_text("utf-8")) for turn in dialogue["turns"]):
            actions = [action for frame in turn["frames"] for action in frame["actions"]]
            acts = [(f"{turn['speaker']} {action['act']}", action["slot"]) for action in actions]
            turns.append(Turn(turn["utterance"], frozenset([act for act, _ in acts] + [" ".join(act) for act in acts])))
    return turns


def dialogue_acts(rng: random.Random, repositories: Path) -> Callable[[], Lesson]:
    turns, sides = dialogue_turns(repositories), {}
    for act in ASKING["acts"]:
        spoken = [turn for turn in turns if act.split()[0] in {one.split()[0] for one in turn.acts}]
        sides[act] = [[turn.text for turn in spoken if (act in turn.acts) == holds] for holds in (False, True)]

    def draw() -> Lesson:
        act, answer = rng.choice([act for act in sides if all(sides[act])]), rng.randint(0, 1)
        return Lesson(rng.choice(sides[act][answer]), Predicate(rng.choice(ASKING["acts"][act])).asked(rng), answer)

    return draw


def answer_sentences(rng: random.Random, repositories: Path) -> list[Lesson]:
    """XQuAD's English questions, each with the sentence that answers it and another from the same paragraph."""
    lessons = []
    articles = json.loads((repositories / "xquad/xquad.en.json").read_text("utf-8"))["data"]
    for paragraph in (paragraph for article in articles for paragraph in article["paragraphs"]):
        for entry in paragraph["qas"]:
            answer, short = (
                entry["answers"][0]["text"],
                [one for one in sentences(paragraph["context"]) if len(one) < 260],
            )
            sides = [[one for one in short if (answer in one) == holds] for holds in (False, True)]
            if sides[0] and len(sides[1]) == 1:
                query = entry["question"].strip() if rng.random() < 0.5 else entry["question"].strip("? ").lower()
                question = rng.choice(ASKING["answers"]).format(query)
                lessons += [Lesson(rng.choice(side), question, holds) for holds, side in enumerate(sides)]
    return lessons
