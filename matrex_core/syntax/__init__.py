"""Dependency and constituency trees: a layer of a corpus, read from files or parsed with Stanza."""
