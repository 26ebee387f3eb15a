"""The topic network with the weights that starter-1's package holds."""

from pathlib import Path

import torch
from torch import nn

from tools.starter.program import Program
from tools.starter.topic.model import Starter

FOLDER = Path(__file__).parents[3] / "models" / "starter-1"
PACKAGE = FOLDER / "starter_w8_L256_options32.mlpackage"
TEMPERATURE = 1.25
# A package's constants have no names, so they are matched by the order in which graph_head.py uses them.
_HEAD_ORDER = """salience lookup_query lookup_key gist reading instruction_mix instruction_gate instruction_probe
role_of_option role_of_peers role_of_instruction role_of_place level order_gate match_gate option_mix option_probe
bias"""


@torch.no_grad()
def load() -> Starter:
    model, stored = Starter(), Program(PACKAGE).weights()
    modules: list[nn.Module] = [model.encoder, *map(model.head.get_submodule, _HEAD_ORDER.split())]
    for parameter, value in zip((one for module in modules for one in module.parameters()), stored, strict=True):
        parameter.copy_(torch.tensor(value).view_as(parameter))
    return model.eval()
