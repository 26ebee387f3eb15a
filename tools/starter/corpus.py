"""Reads the labelled sets and says what each label tells about a text."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Split = Literal["train", "validation", "test"]

HELD_OUT = ("snips", "dbpedia14", "vader-tweets")

# Lowest level first.
SCALES = {
    "cebab-stars": ["1 star", "2 stars", "3 stars", "4 stars", "5 stars"],
    "vader-tweets": ["very negative", "negative", "neutral", "positive", "very positive"],
    "emobank-valence": ["negative", "neutral", "positive"],
    "emobank-arousal": ["calm", "moderate", "excited"],
    "politeness": ["impolite", "neutral", "polite"],
    "convabuse": ["not abusive", "mildly abusive", "strongly abusive", "very strongly abusive"],
    "stsb-captions": [
        "unrelated",
        "same topic only",
        "some details shared",
        "roughly equivalent",
        "mostly equivalent",
        "equivalent",
    ],
}


@dataclass(frozen=True)
class Example:
    """`traits` places the text from 0 to 1 on those properties in traits.toml that are known for it."""

    text: str
    label: str = ""
    text2: str = ""
    traits: Mapping[str, float] = field(default_factory=dict)


def _along(trait: str, labels: list[str], values: list[float]) -> dict[str, dict[str, float]]:
    return {label: {trait: value} for label, value in zip(labels, values, strict=True)}


def _emotions(names: str, **traits: float) -> dict[str, dict[str, float]]:
    return dict.fromkeys(names.split(), traits)


_TRAITS_BY_LABEL: dict[str, dict[str, dict[str, float]]] = {
    "cebab-stars": _along("sentiment", SCALES["cebab-stars"], [0.05, 0.25, 0.5, 0.75, 0.95]),
    "emobank-valence": _along("sentiment", SCALES["emobank-valence"], [0.24, 0.5, 0.76]),
    "emobank-arousal": _along("arousal", SCALES["emobank-arousal"], [0.15, 0.5, 0.85]),
    "politeness": _along("politeness", SCALES["politeness"], [0.2, 0.55, 0.85]),
    "convabuse": _along("abuse", SCALES["convabuse"], [0.03, 0.56, 0.72, 0.95]),
    "sms-spam": _along("spam", ["not spam", "spam"], [0.05, 0.95]),
    "goemotions": {
        **_emotions("admiration excitement joy love", sentiment=0.88, anger=0.03, abuse=0.03),
        **_emotions("amusement gratitude optimism pride relief", sentiment=0.77, anger=0.03, abuse=0.03),
        **_emotions("approval caring", sentiment=0.68, anger=0.05),
        **_emotions("neutral curiosity realization", sentiment=0.5, anger=0.15),
        **_emotions("disapproval embarrassment nervousness remorse", sentiment=0.29),
        **_emotions("disappointment fear grief sadness", sentiment=0.2),
        **_emotions("disgust", sentiment=0.1),
        **_emotions("annoyance", sentiment=0.24, anger=0.62),
        **_emotions("anger", sentiment=0.1, anger=0.92),
    },
}


def read(data: Path, name: str, split: Split) -> list[Example]:
    """Read one split. Validation is a twentieth of the train file, chosen by text so that sets agree."""
    traits = _TRAITS_BY_LABEL.get(name, {})
    with (data / name / ("test.jsonl" if split == "test" else "train.jsonl")).open(encoding="utf-8") as file:
        examples = [Example(**row, traits=traits.get(row["label"], {})) for row in map(json.loads, file)]
    if split == "test":
        return examples
    if name in HELD_OUT:
        if split == "train":
            raise ValueError(f"{name} is held out of training")
        return examples
    return [example for example in examples if _is_validation(example) == (split == "validation")]


def by_label(examples: Iterable[Example]) -> dict[str, list[Example]]:
    groups = defaultdict(list)
    for example in examples:
        groups[example.label].append(example)
    return dict(groups)


def _is_validation(example: Example) -> bool:
    return zlib.crc32(example.text.encode()) % 20 == 0
