"""Photos for neural models: their features, the attention over them, and a picture of it."""
