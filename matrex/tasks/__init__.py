"""Task files: from corpora, through any systems, to a report."""
