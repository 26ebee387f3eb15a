"""Tiny packages with one output per case, to test a translation of ML Program operations one by one."""
