"""Drives the pipeline with real sources, clocks, threads and storage."""
