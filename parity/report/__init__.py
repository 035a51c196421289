"""One list of check records, rendered for people and machines. Importing this package loads nothing."""
