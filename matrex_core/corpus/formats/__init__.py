"""Tables, translation memories and evaluation sets, as their own tools write them."""
