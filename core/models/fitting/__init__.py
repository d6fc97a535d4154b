"""Fitting one model to features: a head by its rate sweep, or a linear model by folds."""
