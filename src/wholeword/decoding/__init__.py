"""The reading state, the beam search, and the dynamic vocabulary with its normaliser."""
