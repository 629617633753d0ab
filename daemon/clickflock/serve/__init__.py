"""HTTP: look-ups, the models, status, metrics and the page."""
