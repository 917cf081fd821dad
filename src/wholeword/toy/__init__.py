"""The slides' toy task: spell a word from its embedding."""
