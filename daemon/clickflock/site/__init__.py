"""The site map: which of at most 64 categories each page is in."""
