"""What runs in the Python script's process. It imports no library that the script has not."""
