"""The corpus interface, and its readers and writers."""
