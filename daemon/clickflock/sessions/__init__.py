"""From requests to sessions: cleaning, visitors, event time and the table of unclosed sessions."""
