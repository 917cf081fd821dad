"""Reading text, tables and other formats; atomic writes; the model file."""
