"""What is known about each cluster beyond its parameters: behaviour, outcomes, history and the present."""
