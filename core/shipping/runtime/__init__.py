"""The source of a shipped `predict.py`, which is `program.py` joined with the steps that its model needs.

These files import one another and a few small libraries, and nothing else of worthit.
"""
