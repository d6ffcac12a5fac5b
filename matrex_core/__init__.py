"""What every module stands on: corpora, text, language models, metrics and model storage."""
