"""The model-written phrasings in wording/*.toml."""

import random
import tomllib
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent / "wording"


def _split(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _split(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_split(item) for item in value]
    return [item.strip() for item in value.split("|")] if isinstance(value, str) else value


def _load(name: str) -> dict[str, Any]:
    with (FOLDER / f"{name}.toml").open("rb") as file:
        tables: dict[str, Any] = _split(tomllib.load(file))
    return tables


ASKING = _load("asking")
FRAMES = _load("questions")
PROBES = _load("probes")
MESSAGES = _load("messages")
PURPOSES = _load("purposes")
READING = _load("reading")
TOPICS = _load("topics")
TRAITS = _load("traits")


def phrase(rng: random.Random, templates: list[str], subject: str = "") -> str:
    """Fill one of the templates, now and then without its final punctuation."""
    text = rng.choice(templates).format(it=rng.choice(FRAMES["it"]), they=rng.choice(FRAMES["they"]), x=subject)
    return text.rstrip("?.") if rng.random() < 0.1 else text


def levels(scale: str) -> list[str]:
    return scale.split(" < ")
