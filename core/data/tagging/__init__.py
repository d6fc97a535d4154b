"""From a table of strings to tagged sentences."""
