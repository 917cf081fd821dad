"""The tokenizer, the alphabet, case and the vocabulary."""
