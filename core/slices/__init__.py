"""One file for each way to cut the tested rows."""
