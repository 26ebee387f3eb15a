"""The whole topic network as a Core ML program over Kev's four inputs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from coremltools.converters.mil import Builder as mb

from tools.starter.graph_layers import (
    Var,
    as_half,
    dots,
    half,
    layer_norm,
    mask_bias,
    row_sums,
    scaled,
    swap,
    total,
    transformer_layer,
    weight,
)
from tools.starter.topic.encoder import Encoder
from tools.starter.topic.graph_head import Members, option_logits
from tools.starter.topic.model import Starter

# Segments are numbered in row order, with options from 3 and padding as 0.
_STATE, _INSTRUCTION = 1, 2


def decide(
    model: Starter, temperature: float, input_ids: Var, attention_mask: Var, decide_map: Var, option_map: Var
) -> tuple[Var, Var]:
    """Add the operations from the inputs to `logits` and `probabilities`."""
    rows, encoder = model.rows, model.encoder
    option_map = as_half(option_map)
    real = as_half(mb.expand_dims(x=attention_mask, axes=[1]))
    # Ids are compared as integers: fp16 is exact only to 2,048.
    opens = total(*(as_half(mb.equal(x=input_ids, y=id_)) for id_ in (rows.state_id, rows.question_id, rows.open_id)))
    segment = mb.mul(x=mb.cumsum(x=mb.expand_dims(x=opens, axes=[1]), axis=-1), y=real)
    option_segments = dots(option_map, segment)

    # The backbone expects every text to end in a separator, which a row gives only to options.
    # The decide token serves as the state's, and one is appended for the instruction.
    segment = total(segment, mb.mul(x=as_half(decide_map), y=mb.sub(x=half(_STATE), y=segment)))
    segment = _append(segment, half(_INSTRUCTION))
    real = _append(real, half(1))
    ids = _append(input_ids, np.int32(rows.close_id))

    together = as_half(mb.equal(x=swap(segment), y=segment))
    order = mb.cumsum(x=real, axis=-1)
    earlier = as_half(mb.greater(x=swap(order), y=order))
    positions = mb.cast(x=mb.squeeze(x=row_sums(mb.mul(x=together, y=earlier)), axes=[2]), dtype="int32")
    frozen, tuned = encode(encoder, ids, positions, mb.expand_dims(x=mask_bias(together), axes=[1]))

    used = row_sums(option_map)
    members = Members(
        as_half(mb.equal(x=segment, y=half(_STATE))),
        as_half(mb.equal(x=segment, y=half(_INSTRUCTION))),
        mb.mul(x=as_half(mb.equal(x=option_segments, y=segment)), y=used),
    )
    calibrated = scaled(option_logits(model.head, frozen, tuned, members, used), 1 / temperature)
    logits = mb.squeeze(x=total(mb.mul(x=calibrated, y=used), mask_bias(used)), axes=[2])
    probabilities = mb.softmax(x=logits, axis=-1)
    return mb.cast(x=logits, dtype="fp32", name="logits"), mb.cast(x=probabilities, dtype="fp32", name="probabilities")


def encode(encoder: Encoder, ids: Var, positions: Var, attention_bias: Var) -> tuple[Var, Var]:
    embedded = total(
        mb.gather(x=weight(encoder.words.weight), indices=ids, axis=0),
        mb.gather(x=weight(encoder.positions.weight), indices=positions, axis=0),
    )
    shared = _stack(encoder.shared, layer_norm(encoder.norm, embedded), attention_bias)
    return _stack(encoder.frozen, shared, attention_bias), _stack(encoder.tuned, shared, attention_bias)


def _append(x: Var, value: np.generic) -> Var:
    return mb.concat(values=[x, np.full([1] * x.rank, value)], axis=-1)


def _stack(layers: Iterable[Any], hidden: Var, attention_bias: Var) -> Var:
    for layer in layers:
        hidden = transformer_layer(layer, hidden, attention_bias)
    return hidden
