"""Frozen values that every other package shares. No I/O."""
