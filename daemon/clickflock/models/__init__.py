"""Cluster models of sessions: three families behind one interface, with one life cycle."""
