"""The contenders, and beneath them their embeddings, their networks and how those are fitted."""
