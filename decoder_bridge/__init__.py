"""Phrase-based search, n-best lists and tuning."""
