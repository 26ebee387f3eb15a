"""Trains and calibrates the multilingual model's head on English text, with the starter's topic curriculum."""

import argparse
import random
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import save_file
from sentence_transformers import SentenceTransformer
from torch import Tensor
from torch.nn import functional

from tools.encoders.head import WIDTH, Head, Question
from tools.starter import corpus, real_text
from tools.starter.benchmarks import Case, benchmarks
from tools.starter.reader.material import CHOICES, FACTS
from tools.starter.topic import released
from tools.starter.topic.curriculum import Curriculum
from tools.starter.topic.questions import Asked
from tools.starter.topic.synthetic import dress
from tools.starter.wording import FRAMES, TOPICS, TRAITS, phrase

REPO = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
EPISODES, EPOCHS, EPISODES_A_STEP = 800, 5, 4
YES_NO = ("no", "yes")
# A translation's vector is about this far from the original's, so the head must not depend on less.
NOISE = 0.3
_TONES = ("sentiment", "anger", "urgency", "spam", "politeness", "abuse", "arousal")
_TICKET_FACTS = ("refund", "leaving", "human", "broken")
GATE = {
    name: [item.strip() for item in items.split("|")]
    for name, items in tomllib.loads(Path(__file__).with_name("gate.toml").read_text()).items()
}

Wording = tuple[str, Sequence[str]]


class Episode(NamedTuple):
    texts: list[str]
    asked: list[Asked]


class Vectors:
    """The encoder's unit vectors, which are kept in a file between runs."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._known: dict[str, Tensor] = torch.load(path) if path.exists() else {"": torch.zeros(WIDTH)}

    def add(self, texts: Iterable[str]) -> None:
        if missing := sorted(set(texts) - set(self._known)):
            model = SentenceTransformer(REPO, device="cpu").bfloat16()
            vectors = functional.normalize(model.encode(missing, convert_to_tensor=True, batch_size=64).float())
            self._known.update(zip(missing, vectors, strict=True))
            torch.save(self._known, self._path)

    def of(self, texts: Iterable[str]) -> Tensor:
        return torch.stack([self._known[text] for text in texts])

    def question(self, instruction: str, options: Sequence[str]) -> Question:
        return Question(self._known[instruction], self.of(options), _is_yes_no(options))


def _is_yes_no(options: Sequence[str]) -> bool:
    return tuple(option.split(":")[0] for option in options) == YES_NO


def draw_episodes(rng: random.Random, data: Path) -> Iterator[Episode]:
    curriculum = Curriculum(data, released.load(), rng)
    for _ in range(EPISODES):
        episode = curriculum.draw()
        # Rows that each bring their own question must be read, which this model cannot do.
        if len(episode.asked) != len(episode.examples):
            yield Episode([dress(rng, example.text) for example in episode.examples], episode.asked)


def gate_examples(rng: random.Random, data: Path, episodes: list[Episode]) -> Iterator[tuple[Wording, bool]]:
    """Questions, each with whether it is about a subject or a tone."""
    for asked in (asked for episode in episodes[:600] for asked in episode.asked):
        if not _is_yes_no(asked.options):
            yield (asked.instruction, asked.options), True
    subjects = [*GATE["subjects"], *(name for topic in TOPICS["topics"].values() for name in topic["names"])]
    for _ in range(500):
        instruction, listed = rng.choice(GATE["choices"]).split(": ")
        options = rng.sample(listed.split(", "), rng.randint(2, 7))
        yield (instruction, options), True
        yield (phrase(rng, FRAMES["about"], options[0]), YES_NO), True
        yield (phrase(rng, FRAMES["about"], rng.choice(subjects)), YES_NO), True
        tone = TRAITS[rng.choice(_TONES)]
        yield (phrase(rng, [*tone["high"], *tone.get("low", []), rng.choice(GATE["tones"])]), YES_NO), True
    for _ in range(200):
        yield (phrase(rng, TRAITS[rng.choice(_TICKET_FACTS)]["high"]), YES_NO), False
        yield (phrase(rng, FRAMES["not_about"], rng.choice(subjects)), YES_NO), False
        yield (
            (phrase(rng, ["Is {it} not {x}?", "{it} is not {x}."], rng.choice(subjects + list(_TONES))), YES_NO),
            False,
        )
    for fact in FACTS:
        yield from (((question, YES_NO), False) for question in (*fact.questions, *fact.opposites, fact.true[0]))
    for row in rng.sample(corpus.read(data, "boolq", "train"), 300):
        yield (row.text2, YES_NO), False
    for choice in CHOICES:
        for _ in range(20):
            offered = rng.sample(choice.options, rng.randint(2, len(choice.options)))
            yield (rng.choice(choice.instructions), [rng.choice(option.names) for option in offered]), False


def _loss(head: Head, vectors: Vectors, episode: Episode) -> Tensor:
    clean = vectors.of(episode.texts)
    texts = functional.normalize(clean + NOISE * functional.normalize(torch.randn_like(clean)))
    total = torch.zeros(())
    for asked in episode.asked:
        rows = [row for row, target in enumerate(asked.targets) if target is not None]
        if not rows or len(asked.options) < 2:
            continue
        targets = torch.tensor([asked.targets[row] for row in rows])
        logits = head(texts[rows], vectors.question(asked.instruction, asked.options), asked.recall)
        losses = functional.cross_entropy(logits, targets, reduction="none")
        shares = (targets / targets.sum(0).clamp_min(1)).sum(1) if asked.balanced else torch.ones(len(rows))
        total = total + asked.weight * (losses * shares).sum() / shares.sum()
    return total


def train(head: Head, vectors: Vectors, episodes: list[Episode], rng: random.Random) -> None:
    steps = EPOCHS * len(episodes) // EPISODES_A_STEP
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps)
    for _ in range(steps):
        optimizer.zero_grad()
        torch.stack([_loss(head, vectors, one) for one in rng.sample(episodes, EPISODES_A_STEP)]).mean().backward()
        optimizer.step()
        schedule.step()
    head.eval()


def fit_gate(head: Head, vectors: Vectors, examples: list[tuple[Wording, bool]]) -> None:
    inputs = torch.stack([head.gate_inputs(vectors.question(*wording)) for wording, _ in examples])
    targets = torch.tensor([float(can_judge) for _, can_judge in examples])
    # Passing off a guess is worse than needless doubt.
    weights = torch.where(targets > 0, 1.0, 2.0)
    optimizer = torch.optim.AdamW(head.gate.parameters(), 3e-3, weight_decay=0.1)
    for rows in torch.randint(len(examples), (1500, 256)):
        optimizer.zero_grad()
        logits = head.gate(functional.dropout(inputs[rows], 0.4))[:, 0]
        functional.binary_cross_entropy_with_logits(logits, targets[rows], weights[rows]).backward()
        optimizer.step()


@torch.no_grad()
def calibrate(head: Head, vectors: Vectors, cases: list[Case]) -> None:
    """Mix the head with the plain cosine, by the likelihood of tasks that it did not train on."""
    mixes = torch.cartesian_prod(torch.linspace(0.1, 1.5, 29), torch.linspace(0, 1.5, 31))
    losses = torch.zeros(2, len(mixes))
    for case in cases:
        question = vectors.question(case.instruction, case.options)
        if head.gate(head.gate_inputs(question)) > 0:
            logits = head.opinions(vectors.of([case.state]), question)[0] @ mixes.T
            losses[int(question.is_yes_no)] -= logits.log_softmax(0)[case.answer]
    head.get_buffer("mix").copy_(mixes[losses.argmin(1)])


def unseen_cases(data: Path, repositories: Path) -> list[Case]:
    held_out = [one for one in benchmarks(data, "validation", 100) if one.held_out]
    return [case for one in (*held_out, *real_text.benchmarks(repositories, "validation", 60)) for case in one.cases]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the starter's training sets")
    parser.add_argument("--repositories", type=Path, required=True, help="the starter's benchmarks on real text")
    parser.add_argument("--vectors", type=Path, required=True, help="where the encoder's vectors are kept")
    parser.add_argument("--out", type=Path, default=Path("models/multilingual/head.safetensors"))
    options = parser.parse_args()
    rng = random.Random(0)
    torch.manual_seed(0)

    episodes = list(draw_episodes(rng, options.data))
    examples = list(gate_examples(rng, options.data, episodes))
    cases = unseen_cases(options.data, options.repositories)
    wordings: list[Wording] = [(case.instruction, case.options) for case in cases]
    wordings += [(asked.instruction, asked.options) for episode in episodes for asked in episode.asked]
    wordings += [wording for wording, _ in examples]
    vectors = Vectors(options.vectors)
    vectors.add(
        [text for episode in episodes for text in episode.texts]
        + [case.state for case in cases]
        + [text for instruction, listed in wordings for text in (instruction, *listed)]
    )

    head = Head()
    train(head, vectors, episodes, rng)
    fit_gate(head, vectors, examples)
    calibrate(head, vectors, cases)
    save_file({name: tensor.half() for name, tensor in head.state_dict().items()}, options.out)


if __name__ == "__main__":
    main()
