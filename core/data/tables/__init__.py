"""From a table of strings to examples: its header, its text and label columns, and its labels."""
