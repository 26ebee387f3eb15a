"""Draws training episodes: a few texts, and several questions asked of them all."""

import random
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tools.starter import corpus
from tools.starter.corpus import HELD_OUT, SCALES, Example, by_label
from tools.starter.topic import questions, synthetic
from tools.starter.topic.model import MAX_OPTIONS, Starter
from tools.starter.topic.questions import Asked, LabelSet
from tools.starter.topic.topics import topic_examples
from tools.starter.wording import FRAMES, MESSAGES, TOPICS, phrase

_TEXTS = 16
_INTENT_SETS = ("banking77", "clinc150", "hwu64")
_VAGUE_LABELS = ("out of scope", "general quirky", "yes", "no", "maybe")


@dataclass(frozen=True)
class Episode:
    examples: Sequence[Example]
    asked: list[Asked]


class Curriculum:
    def __init__(self, data: Path, model: Starter, rng: random.Random) -> None:
        self._rng = rng
        names = sorted(path.name for path in data.iterdir() if path.is_dir() and path.name not in HELD_OUT)
        self._sets = {name: corpus.read(data, name, "train") for name in names}
        self._by_label = {name: by_label(examples) for name, examples in self._sets.items()}
        self._by_text2: dict[tuple[str, str], list[Example]] = {}
        for name in ("nlupp", "disaster-messages", "cebab-aspects"):
            for example in self._sets[name]:
                self._by_text2.setdefault((name, example.text2), []).append(example)
        words = Counter(re.findall("[a-z]{4,}", " ".join(row.text for row in self._sets["goemotions"]).lower()))
        self._common_words = frozenset(word for word, _ in words.most_common(400))

        departments, topics = MESSAGES["departments"], TOPICS["topics"]
        tickets = {name: [synthetic.ticket(rng, name) for _ in range(3000)] for name in departments}
        self._departments = _written_labels("department", tickets, departments)
        described = {name: {**topic, "means": self._topic_descriptions(topic)} for name, topic in topics.items()}
        subjects = _written_labels("topic", topic_examples(rng, model, self._sets), described)
        kinds = _written_labels("kind", synthetic.kinds(rng), MESSAGES["kinds"])
        synonyms = {label: [label, label, *names] for label, names in FRAMES["emotion"]["synonyms"].items()}
        emotions = LabelSet("emotion", self._by_label["goemotions"], synonyms)

        self._mixture: list[tuple[float, Callable[[], Episode]]] = [
            *((5, partial(self._labels, self._intents(name))) for name in _INTENT_SETS),
            (14, partial(self._labels, subjects)),
            (2, partial(self._labels, kinds)),
            (6, partial(self._labels, emotions)),
            (7, self._tickets),
            (16, self._sentiment),
            (3, partial(self._trait, "anger", "goemotions", ["anger", "annoyance", "neutral", "joy", "curiosity"])),
            (3, partial(self._trait, "politeness", "politeness")),
            (1, partial(self._trait, "arousal", "emobank-arousal")),
            (2, self._abuse),
            (5, self._urgency),
            (4, self._spam),
            (4, self._aspects),
            (6, partial(self._stock_questions, "nlupp")),
            (3, partial(self._stock_questions, "disaster-messages")),
            (1, partial(self._pairs, "boolq", ["no", "yes"], 6)),
            (2, partial(self._pairs, "snli-cad", ["contradiction", "neutral", "entailment"], 12)),
            (1, partial(self._pairs, "stsb-captions", SCALES["stsb-captions"], 12)),
        ]

    def draw(self) -> Episode:
        weights, makers = zip(*self._mixture, strict=True)
        episode: Episode = self._rng.choices(makers, weights)[0]()
        return episode

    def _topic_descriptions(self, topic: Mapping[str, list[str]]) -> list[str]:
        lists = [", ".join(self._rng.sample(topic["keywords"], 3)) for _ in range(12)]
        return lists + [phrase(self._rng, FRAMES["means"], self._rng.choice(topic["names"])) for _ in range(8)]

    def _intents(self, name: str) -> LabelSet:
        groups = self._by_label[name]
        return LabelSet("intent", {label: groups[label] for label in groups if label not in _VAGUE_LABELS})

    def _any(self, name: str, count: int) -> list[Example]:
        return self._rng.sample(self._sets[name], count)

    def _balanced(self, name: str, count: int, labels: Sequence[str] = ()) -> list[Example]:
        """Draw labels evenly: a caller's label frequencies are not the set's."""
        groups = self._by_label[name]
        return [self._rng.choice(groups[label]) for label in self._rng.choices(labels or list(groups), k=count)]

    def _labels(self, labels: LabelSet) -> Episode:
        rng = self._rng
        size = min(rng.choice([3, 4, 5, 6, 7, 8, 10, 12, 16, MAX_OPTIONS - 1]), len(labels.examples))
        chosen = rng.sample(list(labels.examples), size)
        examples = [rng.choice(labels.examples[label]) for label in rng.choices(chosen, k=_TEXTS)]
        present = list(dict.fromkeys(example.label for example in examples))
        some = rng.sample(present, min(len(present), rng.randint(2, 6)))
        asked = [questions.choice(rng, labels, offered, examples) for offered in (chosen, some)]
        asked += [questions.is_label(rng, labels, label, examples) for label in present[:5]]
        if labels.kind != "emotion" and rng.random() < 0.3:
            asked.append(questions.rate_relevance(rng, labels, present[0], examples))
        if labels.kind == "topic" and (mention := questions.mentions(rng, examples, self._common_words)):
            asked.append(mention)
        if labels.kind == "intent" and rng.random() < 0.1:
            examples = [replace(row, traits={"asking": 0.95 if _asks(row.text) else 0.05}) for row in examples]
            asked.append(questions.has_trait(rng, "asking", examples))
        return Episode(examples, asked)

    def _tickets(self) -> Episode:
        episode = self._labels(self._departments)
        traits = self._rng.sample(["urgency", "anger", "sentiment", "refund", "leaving", "human", "broken"], 3)
        extra = [asked for name in traits for asked in questions.about_trait(self._rng, name, episode.examples)[1:3]]
        return Episode(episode.examples, episode.asked + extra)

    def _about(self, trait: str, examples: list[Example]) -> Episode:
        return Episode(examples, questions.about_trait(self._rng, trait, examples))

    def _trait(self, trait: str, name: str, labels: Sequence[str] = ()) -> Episode:
        return self._about(trait, self._balanced(name, _TEXTS, labels))

    def _sentiment(self) -> Episode:
        rng = self._rng
        negative = ["anger", "annoyance", "disappointment", "disapproval", "disgust", "sadness", "fear"]
        examples = self._any("cebab-stars", 6) + self._balanced("emobank-valence", 3) + self._any("goemotions", 5)
        examples += [*self._balanced("goemotions", 3, negative), synthetic.review(rng)]
        examples = [example for example in examples if "sentiment" in example.traits]
        asked = questions.about_trait(rng, "sentiment", examples) + questions.about_trait(rng, "sentiment", examples)
        mention = questions.mentions(rng, examples, self._common_words)
        return Episode(examples, [replace(one, weight=0.5) for one in asked] + ([mention] if mention else []))

    def _everyday(self, count: int, **traits: float) -> list[Example]:
        """Ordinary texts of many kinds, so that a trait is not confused with the style of its one set."""
        sources = self._rng.choices([*_INTENT_SETS, "cebab-stars", "politeness", "emobank-arousal"], k=count)
        return [Example(self._any(name, 1)[0].text, traits=traits) for name in sources]

    def _some_tickets(self, count: int) -> list[Example]:
        pools = self._rng.choices(list(self._departments.examples.values()), k=count)
        return [self._rng.choice(pool) for pool in pools]

    def _abuse(self) -> Episode:
        written = [synthetic.remark(self._rng) for _ in range(3)]
        friendly = self._balanced("goemotions", 2, ["admiration", "joy", "amusement"])
        return self._about("abuse", self._balanced("convabuse", 9) + written + friendly + self._everyday(4, abuse=0.03))

    def _urgency(self) -> Episode:
        rng = self._rng
        examples = [
            synthetic.with_deadline(rng, row.text) for row in self._any("banking77", 3) + self._any("clinc150", 2)
        ]
        stolen = self._balanced("banking77", 1, ["lost or stolen card", "compromised card", "lost or stolen phone"])
        pleas = [row for row in self._by_text2["disaster-messages", "Is this a request for aid?"] if row.label == "yes"]
        examples += [Example(row.text, traits={"urgency": 0.8}) for row in (*stolen, rng.choice(pleas))]
        examples += [
            Example(row.text, traits={"urgency": 0.12}) for row in self._any("hwu64", 1) + self._any("politeness", 1)
        ]
        return self._about("urgency", [*examples, *self._some_tickets(4), *(synthetic.notice(rng) for _ in range(4))])

    def _spam(self) -> Episode:
        junk = self._balanced("sms-spam", 4, ["spam"]) + [synthetic.spam(self._rng) for _ in range(3)]
        genuine = self._balanced("sms-spam", 4, ["not spam"]) + self._everyday(2, spam=0.05) + self._some_tickets(2)
        return self._about("spam", [*junk, *genuine, synthetic.notice(self._rng)])

    def _aspects(self) -> Episode:
        aspect = self._any("cebab-aspects", 1)[0].text2
        examples = self._rng.sample(self._by_text2["cebab-aspects", aspect], _TEXTS)
        return Episode(examples, questions.about_aspect(self._rng, aspect, examples))

    def _stock_questions(self, name: str) -> Episode:
        """A few of the set's own yes/no questions, with several rows each."""
        rng = self._rng
        wanted = list(dict.fromkeys(example.text2 for example in self._any(name, 4)))
        examples = [row for text2 in wanted for row in rng.choices(self._by_text2[name, text2], k=4)]
        asked = []
        for text2 in wanted:
            truths = [float(row.label == "yes") if row.text2 == text2 else None for row in examples]
            asked.append(Asked(self._reword(text2), ["no", "yes"], questions.yes_no(truths), weight=0.4))
        return Episode(examples, asked)

    def _reword(self, question: str) -> str:
        if self._rng.random() < 0.5:
            return question
        for opening, frame in (
            ("is the intent to", "Does {they} want to"),
            ("is the intent asking", "Is {they} asking"),
        ):
            question = question.replace(opening, frame)
        subject = re.fullmatch(r"Is this about (.*)\?", question)
        return phrase(self._rng, FRAMES["about"], subject[1]) if subject else phrase(self._rng, [question])

    def _pairs(self, name: str, options: list[str], count: int) -> Episode:
        """Rows that each bring their own question."""
        examples = self._any(name, count)
        asked = []
        for example in examples:
            answer = questions.one_hot(options.index(example.label), len(options))
            targets = [answer if row is example else None for row in examples]
            asked.append(Asked(questions.paired(name, example.text2), options, targets, weight=1 / count))
        return Episode(examples, asked)


def _written_labels(
    kind: str, examples: Mapping[str, list[Example]], tables: Mapping[str, Mapping[str, list[str]]]
) -> LabelSet:
    return LabelSet(
        kind,
        examples,
        names={label: table["names"] for label, table in tables.items()},
        descriptions={label: table["means"] for label, table in tables.items()},
        families={label: table["family"][0] for label, table in tables.items() if "family" in table},
    )


def _asks(text: str) -> bool:
    openers = r"(what|when|where|which|who|why|how|is|are|am|do|does|did|can|could|will|would|should|has|have)\b"
    return "?" in text or re.match(openers, text.lower()) is not None
