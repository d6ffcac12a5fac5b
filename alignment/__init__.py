"""Word aligners, and what is done with their links."""
