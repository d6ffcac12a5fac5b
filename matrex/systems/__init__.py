"""Whole translators: train, save, load."""
