"""Moses' models, input markup and decoder."""
