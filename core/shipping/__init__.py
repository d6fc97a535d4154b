"""From a stored model to a folder that needs no worthit: its runtime, its export, its timing and its card."""
