"""What runs in the Python script's process. It imports no library that the script has not."""

# Every copied file is given this time, so a file with another was written, even if with the same bytes.
UNTOUCHED = 1_000_000_000
