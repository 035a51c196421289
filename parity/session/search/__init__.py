"""`pair.search`: hunting for an input on which the two sides disagree."""
