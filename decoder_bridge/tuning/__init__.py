"""Tune feature weights on n-best lists."""
