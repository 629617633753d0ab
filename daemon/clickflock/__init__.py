"""clickflock: the kinds of visit that a web site gets, kept current from its access log."""
