"""Train the reader for a number of minutes and write a checkpoint."""

import argparse
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from tools.starter.reader import rows
from tools.starter.reader.curriculum import Curriculum
from tools.starter.reader.lesson import Lesson, is_yes_no
from tools.starter.reader.network import SCORE_SCALE, Reader
from tools.starter.topic.encoder import HAS_BFLOAT16

# The earlier reader brings negation and plain facts, and the backbone a feel for real text.
BLEND_SHARE = 0.4
FROZEN_LAYERS = 4
BATCH_TOKENS = 512
BATCHES_PER_STEP = 3
POOL_LESSONS = 600
WARMUP = 0.05
# Keeps the reader from being certain of everything after its easy, templated lessons.
SMOOTHING = 0.01
REPORT_STEPS = 100


class Row(NamedTuple):
    ids: list[int]
    source: str
    target: float


def to_rows(rng: random.Random, source: str, lesson: Lesson) -> list[Row]:
    yes_no = is_yes_no(lesson.options)
    claims = rows.claims(lesson.instruction, lesson.options, yes_no)
    passage = rows.state_tokens(lesson.state)[: rows.EXCERPT_TOKENS]
    if len(claims) == 1:
        targets = {0: lesson.answer if lesson.belief is None else lesson.belief}
    else:
        targets = {lesson.answer: 1, rng.choice([at for at in range(len(claims)) if at != lesson.answer]): 0}
    return [Row(rows.row(passage, claims[at]), source, target) for at, target in targets.items()]


def batches(rng: random.Random, curriculum: Curriculum) -> Iterator[list[Row]]:
    """Rows of like length go together, so that almost no work goes on padding."""
    while True:
        pool = [row for _ in range(POOL_LESSONS) for row in to_rows(rng, *curriculum.draw())]
        groups: list[list[Row]] = [[]]
        for row in sorted(pool, key=lambda row: len(row.ids)):
            if len(row.ids) * len(groups[-1]) >= BATCH_TOKENS:
                groups.append([])
            groups[-1].append(row)
        yield from rng.sample(groups, len(groups))


def losses(logits: Tensor, batch: list[Row]) -> Tensor:
    targets = torch.tensor([float(row.target) for row in batch]).clamp(SMOOTHING, 1 - SMOOTHING)
    return binary_cross_entropy_with_logits(logits, targets, reduction="none")


def train(reader: Reader, curriculum: Curriculum, checkpoint: Path, minutes: float, rate: float) -> None:
    reader.norm.requires_grad_(False)
    reader.layers[:FROZEN_LAYERS].requires_grad_(False)
    # Queries are stored scaled down, so their steps must be too.
    tuned = [(name, value) for name, value in reader.named_parameters() if value.requires_grad]
    groups = [
        {"params": [value for name, value in tuned if ".query." not in name], "peak": rate},
        {"params": [value for name, value in tuned if ".query." in name], "peak": rate * SCORE_SCALE},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.01, fused=True)
    stream = batches(curriculum.rng, curriculum)
    right: dict[str, list[bool]] = defaultdict(list)
    started, step = time.monotonic(), 0
    while (progress := (time.monotonic() - started) / (60 * minutes)) < 1:
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * min(progress / WARMUP, (1 - progress) / (1 - WARMUP))
        for _ in range(BATCHES_PER_STEP):
            batch = next(stream)
            with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
                logits = reader([row.ids for row in batch])
            # Between a sum and a mean: a long row is rare, and should count for more than a short one.
            (losses(logits, batch).sum() / len(batch) ** 0.5 / 10).backward()
            for row, margin in zip(batch, logits.tolist(), strict=True):
                right[row.source].append((margin > 0) == (row.target > 0.5))
        torch.nn.utils.clip_grad_norm_(reader.parameters(), 3.0)
        optimizer.step()
        optimizer.zero_grad()
        step += 1
        if step % REPORT_STEPS == 0:
            scores = [f"{name} {100 * sum(one) / len(one):.0f}" for name, one in sorted(right.items())]
            print(f"{progress:4.0%} step {step}:", ", ".join(scores), flush=True)
            right.clear()
            reader.save(checkpoint)
    reader.save(checkpoint)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of labelled sets")
    parser.add_argument("--repositories", type=Path, required=True, help="folder of cloned repositories")
    parser.add_argument("--labels", type=Path, required=True, help="the file that teach.py wrote")
    parser.add_argument("--checkpoint", type=Path, required=True, help="file to write")
    parser.add_argument("--blend-with", type=Path, required=True, help="the weights of the first release's reader")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=6e-5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    reader = Reader()
    reader.blend(torch.load(arguments.blend_with), BLEND_SHARE)
    curriculum = Curriculum(arguments.data, arguments.repositories, arguments.labels, random.Random(arguments.seed))
    train(reader, curriculum, arguments.checkpoint, arguments.minutes, arguments.rate)


if __name__ == "__main__":
    main()
