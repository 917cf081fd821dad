"""What word lists and pretrained models add to a text."""
