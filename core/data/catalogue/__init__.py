"""Datasets known by name, and those on the Hub: where they are, and how they are fetched."""
