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
from tools.starter.reader.network import SCORE_SCALE, UNSAID, YES, Reader, log_odds
from tools.starter.topic.encoder import HAS_BFLOAT16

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
    truth: bool
    said: bool | None


def to_rows(rng: random.Random, source: str, lesson: Lesson) -> list[Row]:
    yes_no = is_yes_no(lesson.options)
    claims = rows.claims(lesson.instruction, lesson.options, yes_no)
    passage = rows.passages(lesson.state)[0]
    if yes_no:
        return [Row(rows.row(passage, claims[0]), source, lesson.answer == 1, lesson.said)]
    wrong = rng.choice([index for index in range(len(claims)) if index != lesson.answer])
    picked = [wrong] if lesson.said is False else [lesson.answer, wrong]
    return [Row(rows.row(passage, claims[index]), source, index == lesson.answer, lesson.said) for index in picked]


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
    def loss(verdict: int, truths: list[bool]) -> Tensor:
        targets = torch.tensor(truths).float().clamp(SMOOTHING, 1 - SMOOTHING)
        return binary_cross_entropy_with_logits(log_odds(logits, verdict), targets, reduction="none")

    known = torch.tensor([row.said is not None for row in batch])
    return loss(YES, [row.truth for row in batch]) + 0.4 * known * loss(UNSAID, [not row.said for row in batch])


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
            for row, margin in zip(batch, log_odds(logits, YES).tolist(), strict=True):
                right[row.source].append((margin > 0) == row.truth)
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
    parser.add_argument("--condaqa", type=Path, required=True, help="CondaQA's rows, as JSON lines")
    parser.add_argument("--checkpoint", type=Path, required=True, help="file to write")
    parser.add_argument("--start-from", type=Path, help="a checkpoint to train further")
    parser.add_argument("--public-only", action="store_true", help="leave out the model-written lessons")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=8e-5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    reader = Reader.from_checkpoint(arguments.start_from) if arguments.start_from else Reader()
    curriculum = Curriculum(arguments.data, arguments.condaqa, random.Random(arguments.seed), arguments.public_only)
    train(reader, curriculum, arguments.checkpoint, arguments.minutes, arguments.rate)


if __name__ == "__main__":
    main()
