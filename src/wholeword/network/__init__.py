"""The reader, the speller and the word scores: pure steps over NumPy arrays or torch tensors."""
