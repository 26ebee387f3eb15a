"""Have two teachers label real texts with the questions of wording/predicates.txt, and write JSON lines.

The texts come from the training sets. The teachers are flan-t5-base, which is asked the question, and the reader's own
backbone, which is given the statement. They err differently, so together they beat either.
"""

import argparse
import json
import random
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

from tools.starter import corpus
from tools.starter.reader import public, vocabulary
from tools.starter.reader.asking import PREDICATES, Predicate
from tools.starter.reader.network import Reader
from tools.starter.reader.rows import row
from tools.starter.topic import backbone

FLAN = "google/flan-t5-base"
_TEXTS = {
    "politeness": 3000,
    "emobank-valence": 3000,
    "disaster-messages": 1800,
    "goemotions": 1500,
    "sms-spam": 1200,
    "cebab-stars": 800,
    "banking77": 1000,
    "nlupp": 500,
    "clinc150": 400,
}
# For each question: texts like its example, less like it, and unlike it. The teachers decide which are yeses.
_NEAREST, _NEAR, _ANY = 9, 4, 4
_BATCH = 24


class Pair(NamedTuple):
    text: str
    predicate: Predicate


def _texts(rng: random.Random, data: Path, repositories: Path) -> list[str]:
    def some(texts: Sequence[str], count: int) -> list[str]:
        usable = [text for text in dict.fromkeys(texts) if 20 < len(text) < 240]
        return rng.sample(usable, min(count, len(usable)))

    found = [
        text
        for name, count in _TEXTS.items()
        for text in some([r.text for r in corpus.read(data, name, "train")], count)
    ]
    articles = [sentence for lesson in public.boolq(data, "train") for sentence in public.sentences(lesson.state)]
    # Release notes bring the words of software, which the labelled sets lack.
    notes = [
        re.sub(r"\(?\[[^]]*\]\([^)]*\)\)?|[`*]", "", line[2:]).strip()
        for path in sorted(Path("node_modules").glob("*/[CH][HIi][ASs]*.md"))
        for line in map(str.strip, path.read_text("utf-8").splitlines()[:400])
        if line.startswith(("- ", "* "))
    ]
    turns = [turn.text for turn in public.dialogue_turns(repositories)]
    return found + some(articles, 2000) + some(notes, 1000) + some(turns, 1000)


def _in_batches(items: Sequence[Any], size: Callable[[Any], int], run: Callable[[list[Any]], Tensor]) -> Tensor:
    order = sorted(range(len(items)), key=lambda at: size(items[at]))
    parts = [run([items[at] for at in order[start : start + _BATCH]]) for start in range(0, len(order), _BATCH)]
    return torch.cat(parts).float()[torch.tensor(order).argsort()]


def _load(kind: Any, name: str) -> tuple[Any, Callable[..., Any]]:
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = kind.from_pretrained(name).to(torch.bfloat16).eval()
    return model, lambda *texts: tokenizer(*texts, padding=True, pad_to_multiple_of=4, return_tensors="pt")


def _pairs(rng: random.Random, texts: list[str]) -> list[Pair]:
    model, encode = _load(AutoModel, backbone.REPOSITORY)

    def embed(batch: list[str]) -> Tensor:
        inputs = encode(batch)
        summed = (model(**inputs).last_hidden_state * inputs.attention_mask[..., None]).sum(1)
        return torch.nn.functional.normalize(summed.float())

    queries = _in_batches([one.example for one in PREDICATES], len, embed)
    ranked = (queries @ _in_batches(texts, len, embed).T).argsort(descending=True).tolist()
    return [
        Pair(texts[at], predicate)
        for predicate, order in zip(PREDICATES, ranked, strict=True)
        for at in order[:_NEAREST] + rng.sample(order[100:900], _NEAR) + rng.sample(order, _ANY)
    ]


def _flan() -> Callable[[list[Pair]], Tensor]:
    model, encode = _load(AutoModelForSeq2SeqLM, FLAN)
    yes, no = encode(["yes", "no"]).input_ids[:, 0].tolist()
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight[[yes, no]])

    def ask(batch: list[Pair]) -> Tensor:
        prompts = [f"{text}\n\n{one.question('the text', 'the writer')}\nOPTIONS:\n- yes\n- no" for text, one in batch]
        start = torch.zeros(len(batch), 1, dtype=torch.long)
        logits: Tensor = model(**encode(prompts), decoder_input_ids=start, use_cache=False).logits[:, 0].float()
        return logits[:, 0] - logits[:, 1]

    return ask


def _entailment() -> Callable[[list[Pair]], Tensor]:
    reader = Reader()

    def ask(batch: list[Pair]) -> Tensor:
        claims = [vocabulary.tokenize(one.statement("this text", "the writer")) for _, one in batch]
        with torch.autocast("cpu", torch.bfloat16):
            logits: Tensor = reader(
                [row(vocabulary.tokenize(text), claim) for (text, _), claim in zip(batch, claims, strict=True)]
            )
        return logits

    return ask


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of labelled sets")
    parser.add_argument("--repositories", type=Path, required=True, help="folder of cloned repositories")
    parser.add_argument("--labels", type=Path, required=True, help="file to write")
    arguments = parser.parse_args()
    rng, teachers = random.Random(0), {"flan": _flan(), "entailment": _entailment()}
    pairs = _pairs(rng, _texts(rng, arguments.data, arguments.repositories))
    logits = {name: _in_batches(pairs, lambda pair: len(pair.text), ask) for name, ask in teachers.items()}
    with arguments.labels.open("w", encoding="utf-8") as file:
        for at, (text, predicate) in enumerate(pairs):
            scores = {name: round(float(values[at]), 2) for name, values in logits.items()}
            print(json.dumps({"text": text, "predicate": predicate.text, **scores}), file=file)


if __name__ == "__main__":
    main()
