"""What the pytest plugin keeps track of during a run."""
