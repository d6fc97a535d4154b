"""The frozen embeddings, and where their files come from."""
