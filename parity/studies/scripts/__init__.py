"""`parity scripts`: two unedited scripts, compared. The Python script's process imports this file too."""
