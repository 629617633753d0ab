"""Where lines come from: files, pipes, object storage and Kafka."""
