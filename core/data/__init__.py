"""From files and catalogue names to a `Corpus`: readers, splits and data checks."""
