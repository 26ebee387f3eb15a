"""Writes a twin of d3: the published layout with int8 weights, on a seeded Qwen3.5 decoder."""
