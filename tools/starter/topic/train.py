"""Step 1: train for a number of minutes and write a checkpoint."""

import argparse
import random
import time
from pathlib import Path

import torch
from torch import Tensor

from tools.starter.topic.curriculum import Curriculum, Episode
from tools.starter.topic.model import Grid, Prompt, Starter
from tools.starter.topic.synthetic import dress

EPISODES_PER_STEP = 3
MAX_STATE_TOKENS = 112
ENCODER_RATE = 1.6e-4
HEAD_RATE = 6e-4
# The mixes are a few numbers that must move by whole units.
MIX_RATE = 3e-3
WARMUP = 0.04
REPORT_STEPS = 200


def to_grid(rng: random.Random, model: Starter, episode: Episode) -> Grid:
    states = [model.tokenize(dress(rng, example.text))[:MAX_STATE_TOKENS] for example in episode.examples]
    prompts = [
        Prompt(model.tokenize(asked.instruction), [model.tokenize(option) for option in asked.options], asked.recall)
        for asked in episode.asked
    ]
    return Grid(states, prompts)


def episode_loss(episode: Episode, logits: Tensor) -> Tensor:
    slots = logits.shape[-1]
    targets = torch.tensor(
        [[(target or []) + [0.0] * (slots - len(target or [])) for target in asked.targets] for asked in episode.asked]
    )
    weights = targets.sum(-1)
    for number, asked in enumerate(episode.asked):
        if asked.balanced:
            # One "yes" among fifteen "no" would otherwise teach that the answer is always no.
            weights[number] = (targets[number] / targets[number].sum(0).clamp(min=0.5)).sum(-1)
        weights[number] *= asked.weight / weights[number].sum().clamp(min=1)
    return -(weights[..., None] * targets * logits.transpose(0, 1).log_softmax(-1)).sum()


def make_optimizer(model: Starter) -> torch.optim.Optimizer:
    head = dict(model.head.named_parameters())
    groups = [
        {"params": list(model.encoder.tuned.parameters()), "peak": ENCODER_RATE},
        {"params": [value for name, value in head.items() if "_mix." not in name], "peak": HEAD_RATE},
        {"params": [value for name, value in head.items() if "_mix." in name], "peak": MIX_RATE},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)


def train(data: Path, checkpoint: Path, minutes: float, seed: int, start: Path | None) -> None:
    torch.manual_seed(seed)
    rng = random.Random(seed)
    model = Starter.from_checkpoint(start).train() if start else Starter()
    curriculum = Curriculum(data, model, rng)
    optimizer = make_optimizer(model)
    started = time.monotonic()
    losses: list[float] = []
    while (progress := (time.monotonic() - started) / (60 * minutes)) < 1:
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * min(progress / WARMUP, (1 - progress) / (1 - WARMUP))
        episodes = [curriculum.draw() for _ in range(EPISODES_PER_STEP)]
        logits = model([to_grid(rng, model, episode) for episode in episodes], bfloat16=True)
        loss = torch.stack(list(map(episode_loss, episodes, logits))).mean()
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 3.0)
        optimizer.step()
        losses.append(loss.item())
        if len(losses) % REPORT_STEPS == 0:
            print(
                f"{progress:4.0%} step {len(losses)} loss {sum(losses[-REPORT_STEPS:]) / REPORT_STEPS:.3f}", flush=True
            )
            model.save_checkpoint(checkpoint)
    model.save_checkpoint(checkpoint)
    print(f"finished after {len(losses)} steps")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of labelled sets")
    parser.add_argument("--checkpoint", type=Path, required=True, help="file to write")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--start-from", type=Path, help="a checkpoint to train further")
    arguments = parser.parse_args()
    train(arguments.data, arguments.checkpoint, arguments.minutes, arguments.seed, arguments.start_from)


if __name__ == "__main__":
    main()
