"""What a keyboard asks of a model: suggestions, next characters, and the words that its user taught it."""
