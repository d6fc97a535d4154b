"""Using a stored model: loading it, asking it and timing it."""
