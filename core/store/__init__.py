"""Studies on disk. docs/study-format.md describes the files."""
