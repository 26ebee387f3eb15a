"""network.py as a Core ML program. Several rows may share a pass, each as one segment."""

import numpy as np
import torch
from coremltools.converters.mil import Builder as mb

from tools.starter.graph_layers import Var, dots, layer_norm, linear, segment_bias, total, weight
from tools.starter.reader.network import DISTANCES, HEADS, REACH, WIDTH, Layer, Reader
from tools.starter.reader.rows import LENGTH

# Room for every distance between two tokens of a row, and one more column for the shift to use up.
_SPAN = 2 * LENGTH
_OWN_COLUMN = LENGTH - 1


def read(reader: Reader, input_ids: Var, segments: Var) -> Var:
    """Return `logits` for every token. A row's is that of its first token."""
    attention_bias = segment_bias(segments)
    hidden = layer_norm(reader.norm, mb.gather(x=weight(reader.words.weight), indices=input_ids, axis=0))
    for layer in reader.layers:
        hidden = _layer(layer, hidden, attention_bias)
    pooled = mb.gelu(x=linear(reader.pool, hidden), mode="EXACT")
    return mb.cast(x=linear(reader.verdict, pooled), dtype="fp32", name="logits")


def _part(x: Var, axis: int, begin: int, end: int) -> Var:
    """As Python's x[begin:end] on one of four axes, where an `end` of 0 means all the rest."""
    begins, ends = ([value * (at == axis) for at in range(4)] for value in (begin, end))
    return mb.slice_by_index(x=x, begin=begins, end=ends, end_mask=[value == 0 for value in ends])


def _by_token(by_distance: Var) -> Var:
    """Turn scores by [token, distance to another] into scores by [token, other token].

    A gather would do it, but the Neural Engine runs none on computed values. Reading the same numbers in rows that are
    one shorter shifts each row one further than the last, which takes only reshapes and slices.
    """
    before = _OWN_COLUMN - REACH
    far_left, far_right = (
        mb.mul(x=_part(by_distance, 3, at, at + 1), y=np.ones(count, np.float16))
        for at, count in ((0, before), (DISTANCES - 1, _SPAN - before - DISTANCES))
    )
    wide = mb.concat(values=[far_left, by_distance, far_right], axis=3)
    shortened = _part(mb.reshape(x=wide, shape=[1, 2 * HEADS, _SPAN, -1]), 2, 0, _SPAN - 1)
    shifted = mb.reshape(x=shortened, shape=[1, 2 * HEADS, -1, _SPAN - 1])
    return mb.slice_by_size(x=shifted, begin=[0, 0, 0, _OWN_COLUMN], size=[-1, -1, -1, LENGTH])


def _layer(layer: Layer, hidden: Var, attention_bias: Var) -> Var:
    # One projection instead of three: loading takes time for every operation.
    parts = (layer.query, layer.key, layer.value)
    matrix, bias = (weight(torch.cat([getattr(part, name) for part in parts])) for name in ("weight", "bias"))
    heads = mb.reshape(x=mb.linear(x=hidden, weight=matrix, bias=bias), shape=[1, -1, 3 * HEADS, WIDTH // HEADS])
    both, value = mb.split(x=mb.transpose(x=heads, perm=[0, 2, 1, 3]), split_sizes=[2 * HEADS, HEADS], axis=1)
    query, key = mb.split(x=both, num_splits=2, axis=1)
    tables = weight(torch.cat([layer.distance_keys.flip(-1), layer.distance_queries]))
    by_query, by_key = mb.split(x=_by_token(mb.matmul(x=both, y=tables)), num_splits=2, axis=1)
    scores = total(dots(query, key), by_query, mb.transpose(x=by_key, perm=[0, 1, 3, 2]), attention_bias)
    attended = mb.matmul(x=mb.softmax(x=scores, axis=-1), y=value)
    merged = mb.reshape(x=mb.transpose(x=attended, perm=[0, 2, 1, 3]), shape=[1, -1, WIDTH])
    hidden = layer_norm(layer.attention_norm, total(hidden, linear(layer.merge, merged)))
    expanded = mb.gelu(x=linear(layer.expand, hidden), mode="EXACT")
    return layer_norm(layer.output_norm, total(hidden, linear(layer.contract, expanded)))
