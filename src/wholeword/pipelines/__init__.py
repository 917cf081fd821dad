"""What speech, OCR and reading studies ask of a model: white-space words, n-best lists and tables."""
