"""A small, model-written travel phrasebook in English, Spanish and Chinese."""
