"""Phrase extraction, scoring and lexicalised reordering."""
