"""Logs that a load balancer or a CDN delivers to object storage."""
