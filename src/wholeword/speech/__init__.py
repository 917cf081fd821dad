"""Scoring for decoders: word by word, in n-best lists and in CTC."""
