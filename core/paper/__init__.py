"""The published tables, our reproduction of them, and the demos of the primer and the theory."""
