"""Parses the reader's model-written material, and fills its templates."""

import random
import re
from typing import NamedTuple

from tools.starter.reader.lesson import YES_NO, Lesson
from tools.starter.wording import FOLDER, READING


class Fact(NamedTuple):
    questions: list[str]
    opposites: list[str]
    true: list[str]
    false: list[str]
    unsaid: list[str]


class Option(NamedTuple):
    names: list[str]
    states: list[str]


class Choice(NamedTuple):
    instructions: list[str]
    options: list[Option]


class Verb(NamedTuple):
    v: str
    """The base form. The fields are named as the templates' slots are."""
    d: str
    p: str


class Events(NamedTuple):
    things: list[str]
    acts: list[list[list[Verb]]]
    """Each act has one side or two opposed ones, and each side its synonyms."""


class Property(NamedTuple):
    things: list[str]
    key: str
    values: list[list[str]]


def split(text: str, separator: str) -> list[str]:
    return [item.strip() for item in text.split(separator) if item.strip()]


def records_in(name: str) -> list[list[str]]:
    lines = (FOLDER / name).read_text(encoding="utf-8").splitlines()
    return [re.split(r" #(?= |$)", line) for line in lines if line and not line.startswith(";")]


def _choice(instructions: str, *options: str) -> Choice:
    pairs = [option.split(" = ", 1) for option in options]
    return Choice(
        split(instructions, "|"), [Option(split(names, " / "), split(states, "|")) for names, states in pairs]
    )


def verb(text: str) -> Verb:
    forms = text.split()
    if len(forms) == 1:
        head, dash, rest = text.partition("-")
        forms += 2 * [re.sub("e$", "", re.sub("(?<=[^aeiou])y$", "i", head)) + "ed" + dash + rest]
    return Verb(*(form.replace("-", " ") for form in forms))


def _events(things: str, acts: str) -> Events:
    sides = [[[verb(one) for one in split(side, "=")] for side in split(act, "!")] for act in split(acts, ",")]
    return Events(split(things, ","), sides)


def _property(things: str, key: str, values: str) -> Property:
    return Property(split(things, ","), key, [split(value, "=") for value in split(values, ",")])


def _fact(questions: str, opposites: str, true: str, false: str, unsaid: str = "") -> Fact:
    return Fact(*(split(field, "|") for field in (questions, opposites, true, false, unsaid)))


FACTS = [_fact(*record) for record in records_in("facts.txt")]
CHOICES = [_choice(*record) for record in records_in("choices.txt")]
VALIDATION_FACTS = [_fact(*record) for record in records_in("validation.txt")]
VALIDATION_CHOICES = [_choice(*record) for record in records_in("validation-choices.txt")]
EVENTS = [_events(*split(group, ":")) for group in READING["events"]["groups"]]
PROPERTIES = [_property(*split(group, ":")) for group in READING["properties"]["groups"]]


def fill(rng: random.Random, templates: list[str], **slots: str) -> str:
    defaults = {"a": party(rng), "t": rng.choice(READING["times"]), "l": rng.choice(READING["later"])}
    text = rng.choice(templates).format(**defaults | slots)
    return re.sub(r"(?:^|(?<=[.?] ))[a-z]", lambda letter: letter[0].upper(), text)


def party(rng: random.Random) -> str:
    return str(rng.choice(READING[rng.choice(["names", "parties"])]))


def yes_no(rng: random.Random, state: str, question: str, statement: str, truth: bool | None) -> Lesson:
    """Ask in one of the forms that callers use. `truth` is None where the state does not say."""
    statement = statement[:1].lower() + statement[1:].rstrip(".")
    instruction, options, form = question, YES_NO, rng.random()
    if statement and form < 0.12:
        instruction = fill(rng, READING["checks"], x=statement)
    elif statement and form < 0.22:
        instruction = question if form < 0.18 else ""
        options = (rng.choice(["no", f"no: {rng.choice(READING['otherwise'])}"]), f"yes: {statement}")
    elif form > 0.95:
        instruction = fill(rng, READING["prefaces"], x=question[0].lower() + question[1:])
    elif form > 0.92:
        instruction = question.rstrip("?")
    return Lesson(state, instruction, int(bool(truth)), options)


def choose(rng: random.Random, state: str, instruction: str, right: str, wrong: list[str]) -> Lesson:
    options = rng.sample([right, *wrong], len(wrong) + 1)
    spelled = [option.replace(" ", "_") for option in options] if rng.random() < 0.1 else options
    return Lesson(state, instruction, options.index(right), tuple(spelled))
