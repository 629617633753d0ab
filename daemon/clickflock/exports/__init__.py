"""Labelled sessions out: to a file, standard output or a Kafka topic, in step with the snapshots."""
