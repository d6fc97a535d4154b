"""Training: features, heads, the learning-rate sweep, and the runner that fills a study."""
