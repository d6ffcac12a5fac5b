"""Rerank n-best lists with further features."""
