"""Writes a twin of Kev 0.8B: the published layout and operations, on a seeded Qwen3.5 decoder."""
