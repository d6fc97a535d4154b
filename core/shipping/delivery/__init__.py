"""Shipping a study's model as a folder that predicts by itself."""
