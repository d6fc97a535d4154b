"""Writing the parts of a model in the formats that a shipped folder reads."""
