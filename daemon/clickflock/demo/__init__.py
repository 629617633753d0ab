"""A simulated shop that writes a real access log."""
