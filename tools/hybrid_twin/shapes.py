"""The sizes of the twin's decoder, and the packages and functions that Kev 0.8B is published with."""

from typing import Any

from tools.twin.presets import TINY_VOCABULARY

TEMPERATURE = 2.3510958125672174
ROPE_THETA = 1e7
CONV_KERNEL = 4
# Tokens and options of each row package.
ROW_BUCKETS = ((512, 16), (1024, 80))
STATE_BUCKETS = (32, 64, 128, 192, 256, 384)
SLOTS, LANE, QUESTIONS, OPTIONS = 192, 128, 16, 16
# The delta rule is solved for this many tokens at a time.
CHUNK = 64

_LINEAR, _FULL = "linear_attention", "full_attention"

# Fields are named as in transformers' Qwen3_5TextConfig.
TINY: dict[str, Any] = {
    "vocab_size": TINY_VOCABULARY,
    "hidden_size": 48,
    "intermediate_size": 64,
    "layer_types": [_LINEAR, _FULL, _LINEAR],
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 32,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 2,
    "linear_key_head_dim": 16,
    "linear_value_head_dim": 12,
}
# Qwen3.5-0.8B's.
FULL: dict[str, Any] = {
    "vocab_size": 248320,
    "hidden_size": 1024,
    "intermediate_size": 3584,
    "layer_types": [_LINEAR, _LINEAR, _LINEAR, _FULL] * 6,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "head_dim": 256,
    "linear_num_key_heads": 16,
    "linear_num_value_heads": 16,
    "linear_key_head_dim": 128,
    "linear_value_head_dim": 128,
}
