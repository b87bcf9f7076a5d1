"""Learn a small, readable verifier from labelled outputs."""
