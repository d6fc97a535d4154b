"""The pieces of the New study and Studies pages."""
