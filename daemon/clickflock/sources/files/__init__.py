"""Log files, followed through rotation."""
