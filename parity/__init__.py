"""Check that a Python port of R code gives R's numbers."""
