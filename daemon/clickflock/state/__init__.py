"""Snapshots: the whole state of the pipeline, stored so that a restart loses and repeats nothing."""
