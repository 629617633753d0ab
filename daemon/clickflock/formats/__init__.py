"""From lines of text to requests."""
