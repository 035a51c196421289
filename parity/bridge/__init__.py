"""Finding or installing R, and the processes that run it."""
