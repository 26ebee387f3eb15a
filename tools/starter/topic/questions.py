"""Words training questions about a group of examples, and works out their answers."""

import math
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tools.kev_encoding import option_text
from tools.starter.corpus import Example
from tools.starter.wording import FRAMES, TOPICS, TRAITS, levels, phrase

Target = list[float] | None
"""Probabilities of the options, or None where an example's answer is unknown."""

_SIMILARITY_ONLY_SHARE = 0.5
_LEVEL_BLUR = 0.11
_ARBITRARY_WORDS = [word for topic in TOPICS["topics"].values() for word in topic["keywords"]]


@dataclass(frozen=True)
class Asked:
    instruction: str
    options: list[str]
    targets: list[Target]
    recall: bool = True
    weight: float = 1.0
    balanced: bool = False


@dataclass(frozen=True)
class LabelSet:
    """Examples by label. `kind` names the table of questions.toml that words questions about them."""

    kind: str
    examples: Mapping[str, list[Example]]
    names: Mapping[str, list[str]] = field(default_factory=dict)
    descriptions: Mapping[str, list[str]] = field(default_factory=dict)
    families: Mapping[str, str] = field(default_factory=dict)

    def name(self, rng: random.Random, label: str) -> str:
        return rng.choice(self.names.get(label, [label]))

    def describe(self, rng: random.Random, label: str) -> str:
        if label in self.descriptions:
            return rng.choice(self.descriptions[label])
        if self.kind == "intent" and rng.random() < 0.4:
            return f"for example: {rng.choice(self.examples[label]).text}"
        return phrase(rng, FRAMES["means"], self.name(rng, label))

    def overlap(self, label: str, other: str) -> bool:
        return label != other and self.families.get(label, label) == self.families.get(other, other)

    def recall(self, rng: random.Random) -> bool:
        # Emotions are a closed set that similarity judges badly, so they are always learned.
        return self.kind == "emotion" or rng.random() > _SIMILARITY_ONLY_SHARE


def one_hot(index: int, size: int) -> list[float]:
    return [float(slot == index) for slot in range(size)]


def choice(rng: random.Random, labels: LabelSet, offered: Sequence[str], examples: Sequence[Example]) -> Asked:
    described = len(offered) <= 10 and rng.random() < 0.4
    opaque = described and rng.random() < 0.12
    separator = rng.choice("  _")
    options = {
        label: option_text(
            "abcdefghij"[number] if opaque else labels.name(rng, label).replace(" ", separator),
            labels.describe(rng, label) if described else None,
        )
        for number, label in enumerate(offered)
    }
    if any(example.label not in offered for example in examples) and rng.random() < 0.5:
        options[""] = option_text(rng.choice(FRAMES["other"]), rng.choice(FRAMES["other_means"]) if described else None)
    order = rng.sample(list(options), len(options))

    def target(label: str) -> Target:
        if label in options:
            return one_hot(order.index(label), len(order))
        if "" in options and not any(labels.overlap(label, other) for other in offered):
            return one_hot(order.index(""), len(order))
        return None

    instruction = phrase(rng, FRAMES[labels.kind]["choose"]) if rng.random() < 0.8 else ""
    targets = [target(example.label) for example in examples]
    return Asked(instruction, [options[label] for label in order], targets, labels.recall(rng))


def yes_no(truths: Sequence[float | None]) -> list[Target]:
    return [None if truth is None else [1 - truth, truth] for truth in truths]


def is_label(rng: random.Random, labels: LabelSet, label: str, examples: Sequence[Example]) -> Asked:
    truths = [None if labels.overlap(example.label, label) else float(example.label == label) for example in examples]
    own_frames = labels.kind == "emotion" or rng.random() < 0.4
    instruction = phrase(rng, FRAMES[labels.kind]["ask"] if own_frames else FRAMES["about"], labels.name(rng, label))
    options = ["no", "yes"]
    if rng.random() < 0.25:
        options[1] = option_text("yes", labels.describe(rng, label))
        if rng.random() < 0.75:
            options[0] = option_text("no", rng.choice([*FRAMES["otherwise"], f"not about {labels.name(rng, label)}"]))
        if rng.random() < 0.25:
            instruction = ""
    elif not own_frames and rng.random() < 0.05:
        instruction = phrase(rng, FRAMES["not_about"], labels.name(rng, label))
        truths = [None if truth is None else 1 - truth for truth in truths]
    return Asked(instruction, options, yes_no(truths), labels.recall(rng), weight=0.4, balanced=True)


def rate_relevance(rng: random.Random, labels: LabelSet, label: str, examples: Sequence[Example]) -> Asked:
    options = levels(rng.choice(FRAMES[rng.choice(["plain_scales", "relevance_scales"])]))
    targets = [
        None
        if labels.overlap(example.label, label)
        else _near_level(0.85 if example.label == label else 0.1, range(len(options)))
        for example in examples
    ]
    instruction = phrase(rng, FRAMES["relevance"], labels.name(rng, label))
    return Asked(instruction, options, targets, labels.recall(rng), weight=0.2, balanced=True)


def mentions(rng: random.Random, examples: Sequence[Example], common_words: frozenset[str]) -> Asked | None:
    """Ask for a word of one text. It needs no labels, so it covers far more subjects than they do."""
    words = [word for word in re.findall("[a-z]{4,}", rng.choice(examples).text.lower()) if word not in common_words]
    if not words:
        return None
    word = rng.choice(words)
    truths = [float(word in example.text.lower()) for example in examples]
    return Asked(
        phrase(rng, FRAMES["mentions"], word),
        ["no", "yes"],
        yes_no(truths),
        rng.random() < 0.5,
        weight=0.15,
        balanced=True,
    )


def has_trait(rng: random.Random, name: str, examples: Sequence[Example]) -> Asked:
    trait = TRAITS[name]
    end, opposite = ("low", "high") if "low" in trait and rng.random() < 0.35 else ("high", "low")
    # On a two-sided trait the middle is neither end: a neutral text is not positive, and not negative.
    threshold = 0.56 if trait.get("two_sided") else 0.5
    values = [example.traits.get(name) for example in examples]
    toward_end = [None if value is None else value if end == "high" else 1 - value for value in values]
    truths = [None if value is None else 1 / (1 + math.exp(-22 * (value - threshold))) for value in toward_end]
    instruction, options = phrase(rng, trait[end]), ["no", "yes"]
    if rng.random() < 0.25:
        options[1] = option_text("yes", rng.choice(trait[f"{end}_means"]))
        if rng.random() < 0.8:
            options[0] = option_text("no", rng.choice(trait[f"{opposite}_means"]))
        if rng.random() < 0.25:
            instruction = ""
    return Asked(instruction, options, yes_no(truths), weight=0.7)


def _scale(rng: random.Random, trait: Mapping[str, list[str]]) -> tuple[list[str], bool]:
    """Return levels, lowest first, and whether they make sense with no instruction and in any order."""
    if rng.random() < 0.15:
        return levels(rng.choice(FRAMES["plain_scales"])), False
    if "low_levels" in trait and rng.random() < 0.5:
        middle = rng.sample(trait["middle_levels"], rng.choice([0, 1, 1, 1, 2]))
        options = [rng.choice(trait["low_levels"]), *middle, rng.choice(trait["high_levels"])]
    else:
        options = levels(rng.choice(trait["scales"]))
    if rng.random() < 0.3:
        # A caller's names for levels may say nothing to the model, which must then go by their order.
        return [rng.choice(_ARBITRARY_WORDS) if rng.random() < 0.6 else option for option in options], False
    if len(options) <= 3 and rng.random() < 0.2:
        options[0] = option_text(options[0], rng.choice(trait["low_means"]))
        options[-1] = option_text(options[-1], rng.choice(trait["high_means"]))
    return options, True


def rate_trait(rng: random.Random, name: str, examples: Sequence[Example]) -> Asked:
    trait = TRAITS[name]
    options, self_explanatory = _scale(rng, trait)
    instruction = "" if self_explanatory and rng.random() < 0.25 else phrase(rng, trait["rate"])
    if rng.random() < 0.04:
        options, instruction = levels(rng.choice(FRAMES["yes_no"])), phrase(rng, trait["high"])
    # A choice question may list the levels in any order, and usually names them in a word or two.
    order = list(range(len(options)))
    terse = all(len(option.split(":")[0].split()) <= 2 for option in options)
    if self_explanatory and rng.random() < (0.55 if terse else 0.1):
        order = order[::-1] if rng.random() < 0.6 else rng.sample(order, len(order))
    targets = [_near_level(example.traits[name], order) if name in example.traits else None for example in examples]
    return Asked(instruction, [options[level] for level in order], targets, weight=0.7)


def _near_level(value: float, order: Sequence[int]) -> list[float]:
    nearness = [math.exp(-0.5 * ((value - (level + 0.5) / len(order)) / _LEVEL_BLUR) ** 2) for level in order]
    return [weight / sum(nearness) for weight in nearness]


def about_trait(rng: random.Random, name: str, examples: Sequence[Example]) -> list[Asked]:
    ratings = [rate_trait(rng, name, examples) for _ in range(2)] if "scales" in TRAITS[name] else []
    return [*ratings, has_trait(rng, name, examples), has_trait(rng, name, examples)]


def about_aspect(rng: random.Random, aspect: str, examples: Sequence[Example]) -> list[Asked]:
    frames = FRAMES["aspect"]
    name = rng.choice([aspect, aspect, *frames["synonyms"][aspect]])
    opinions = ["negative", "unknown", "positive"]
    options, order = levels(rng.choice(frames["scales"])), rng.sample(range(3), 3)
    targets: list[Target] = [one_hot(order.index(opinions.index(example.label)), 3) for example in examples]
    frame, opinion = rng.choice([("liked", "positive"), ("disliked", "negative")])
    truths = [float(example.label == opinion) for example in examples]
    return [
        Asked(phrase(rng, frames["choose"], name), [options[level] for level in order], targets),
        Asked(phrase(rng, frames[frame], name), ["no", "yes"], yes_no(truths)),
    ]


def paired(name: str, text2: str) -> str:
    """The instruction for a row of a set with a second text."""
    frames = {
        "cebab-aspects": "What is the sentiment about the {}?",
        "snli-cad": "Does it follow that: {}",
        "stsb-captions": "How similar is it to: {}",
    }
    return frames.get(name, "{}").format(text2)
