"""Gives a tool the starter's weights: from checkpoints, or else from the exported folder."""

import argparse
from pathlib import Path

import torch
from safetensors.torch import load_file

from tools.starter.gate import Gate
from tools.starter.program import Program
from tools.starter.reader.network import Reader
from tools.starter.reference import Model

FOLDER = Path(__file__).parents[2] / "models" / "starter"
TOPICS, READER, HOST = "topics.mlpackage", "reader.mlpackage", "host.safetensors"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reader", type=Path, help="a checkpoint, in place of the weights in models/starter")
    parser.add_argument("--gate", type=Path, help="likewise")


def load(reader: Path | None, gate_file: Path | None) -> Model:
    gate = Gate()
    if gate_file:
        gate.load_state_dict(torch.load(gate_file))
    else:
        host = load_file(FOLDER / HOST)
        gate.load_state_dict({name: host[f"gate.{name}"] for name in gate.state_dict()})
    return Model(Reader.from_checkpoint(reader) if reader else _exported_reader(), gate)


@torch.no_grad()
def _exported_reader() -> Reader:
    """A package's constants have no names, so they are matched by the order in which reader/graph.py uses them."""
    reader, program = Reader(), Program(FOLDER / READER)
    targets: list[list[torch.Tensor]] = [[reader.words.weight], *([one] for one in reader.norm.parameters())]
    for layer in reader.layers:
        fused = [one.parameters() for one in (layer.query, layer.key, layer.value)]
        targets += [*map(list, zip(*fused, strict=True)), [layer.distance_keys, layer.distance_queries]]
        rest = (layer.merge, layer.attention_norm, layer.expand, layer.contract, layer.output_norm)
        targets += [[one] for module in rest for one in module.parameters()]
    targets += [[one] for module in (reader.pool, reader.verdict) for one in module.parameters()]
    for parts, value in zip(targets, program.weights(), strict=True):
        for part, piece in zip(parts, torch.tensor(value).chunk(len(parts)), strict=True):
            part.copy_(piece)
    for layer in reader.layers:
        layer.distance_keys.copy_(layer.distance_keys.flip(-1))
    return reader
