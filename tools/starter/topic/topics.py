"""Model-labelled examples of broad subjects, which no trained set labels.

The mean embedding of a subject's keywords and sentences finds it far better than its name does. Texts labelled
by that mean teach the model to get there from the name alone.
"""

import random
import re
from collections.abc import Mapping

import torch
from torch.nn.functional import normalize

from tools.starter.corpus import Example
from tools.starter.topic.model import Starter
from tools.starter.wording import TOPICS

_PROSE_ROWS = {
    "boolq": 2500,
    "emobank-valence": 6000,
    "goemotions": 10000,
    "disaster-messages": 1500,
    "politeness": 1500,
}
_INTENT_SETS = ("clinc150", "hwu64")
_MAX_WORDS = 40
# A text is labelled when its nearest subject is this near and it holds a keyword, or else is clearly nearest.
_SIMILARITY_WITH_KEYWORD = 0.16
_SIMILARITY_ALONE = 0.24
_LEAD_ALONE = 0.08


def topic_examples(rng: random.Random, model: Starter, sets: Mapping[str, list[Example]]) -> dict[str, list[Example]]:
    topics = TOPICS["topics"]
    rows = (row for name, count in _PROSE_ROWS.items() for row in sets[name][:count])
    prose = sorted({" ".join(row.text.split()[:_MAX_WORDS]) for row in rows}, key=lambda text: (len(text), text))
    seeds = [topic["keywords"] + topic.get("sentences", []) for topic in topics.values()]
    centres = normalize(torch.stack([model.embed(list(map(model.tokenize, texts))).mean(0) for texts in seeds]))
    # What all subjects share says nothing about which one a text has.
    centres = normalize(centres - centres.mean(0))
    similarities, nearest = (model.embed(list(map(model.tokenize, prose)), bfloat16=True) @ centres.T).topk(2)
    ranked = list(zip(prose, nearest[:, 0].tolist(), similarities.tolist(), strict=True))

    examples = {}
    for number, (name, topic) in enumerate(topics.items()):
        keyword = re.compile(rf"\b({'|'.join(topic['keywords'])})s?\b", re.IGNORECASE)
        texts = [
            text
            for text, subject, (best, second) in ranked
            if subject == number
            and best > _SIMILARITY_WITH_KEYWORD
            and (keyword.search(text) or (best > _SIMILARITY_ALONE and best - second > _LEAD_ALONE))
        ]
        texts = rng.sample(texts, min(len(texts), 400))
        requests = [
            row.text for source in _INTENT_SETS for row in sets[source] if row.label in topic.get("intents", ())
        ]
        texts += rng.sample(requests, min(len(requests), 60))
        texts += [_framed(rng, topic["keywords"]) for _ in range(40)]
        # The written sentences only imply their subject, which is the hard case, so they count several times.
        texts += topic.get("sentences", []) * 6
        examples[name] = [Example(text, name) for text in texts]
    return examples


def _framed(rng: random.Random, keywords: list[str]) -> str:
    frame: str = rng.choice(TOPICS["frames"])
    return frame.format(**dict(zip("abc", rng.sample(keywords, 3), strict=True)))
