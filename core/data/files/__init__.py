"""From a path to text: archives, encodings, and the splits in a folder."""
