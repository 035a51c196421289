"""R's data model and Python's, and the way between them. Pure: no process, no rpy2."""
