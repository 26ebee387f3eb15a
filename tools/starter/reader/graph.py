"""network.py as a Core ML program. Several rows may share a pass, each as one segment."""

import numpy as np
import torch
from coremltools.converters.mil import Builder as mb
from torch import Tensor

from tools.starter.graph_layers import Var, as_half, dots, half, layer_norm, linear, segment_bias, total, weight
from tools.starter.reader.network import DISTANCES, HEADS, REACH, WIDTH, Layer, Reader


def read(reader: Reader, input_ids: Var, segments: Var) -> Var:
    """Return `logits` for every token. A row's are those of its first token."""
    attention_bias = segment_bias(segments)
    # Counting the tokens, padding included, keeps the length out of the constants.
    ones = as_half(mb.greater_equal(x=segments, y=np.int32(0)))
    across = mb.sub(x=mb.cumsum(x=ones, axis=-1), y=half(1))
    down = mb.transpose(x=across, perm=[1, 0])
    near = mb.clip(x=mb.sub(x=down, y=across), alpha=half(-REACH), beta=half(REACH))
    distance = mb.cast(x=total(near, half(REACH)), dtype="int32")
    # Indexes into a head's flattened [token, distance] scores. They are too large for fp16.
    by_query, by_key = (
        total(mb.mul(x=mb.cast(x=token, dtype="int32"), y=np.int32(DISTANCES)), distance) for token in (down, across)
    )
    hidden = layer_norm(reader.norm, mb.gather(x=weight(reader.words.weight), indices=input_ids, axis=0))
    for layer in reader.layers:
        hidden = _layer(layer, hidden, attention_bias, by_query, by_key)
    pooled = mb.gelu(x=linear(reader.pool, hidden), mode="EXACT")
    return mb.cast(x=linear(reader.verdict, pooled), dtype="fp32", name="logits")


def _by_distance(vectors: Var, table: Tensor, indexes: Var) -> Var:
    scores = mb.reshape(x=mb.matmul(x=vectors, y=weight(table)), shape=[1, HEADS, -1])
    return mb.gather(x=scores, indices=indexes, axis=2)


def _layer(layer: Layer, hidden: Var, attention_bias: Var, by_query: Var, by_key: Var) -> Var:
    # One projection instead of three: loading takes time for every operation.
    parts = (layer.query, layer.key, layer.value)
    matrix, bias = (weight(torch.cat([getattr(part, name) for part in parts])) for name in ("weight", "bias"))
    heads = mb.reshape(x=mb.linear(x=hidden, weight=matrix, bias=bias), shape=[1, -1, 3 * HEADS, WIDTH // HEADS])
    query, key, value = mb.split(x=mb.transpose(x=heads, perm=[0, 2, 1, 3]), num_splits=3, axis=1)
    scores = total(
        dots(query, key),
        _by_distance(query, layer.distance_keys, by_query),
        _by_distance(key, layer.distance_queries, by_key),
        attention_bias,
    )
    attended = mb.matmul(x=mb.softmax(x=scores, axis=-1), y=value)
    merged = mb.reshape(x=mb.transpose(x=attended, perm=[0, 2, 1, 3]), shape=[1, -1, WIDTH])
    hidden = layer_norm(layer.attention_norm, total(hidden, linear(layer.merge, merged)))
    expanded = mb.gelu(x=linear(layer.expand, hidden), mode="EXACT")
    return layer_norm(layer.output_norm, total(hidden, linear(layer.contract, expanded)))
