"""Fitting the network to a text. The only part of the package that imports torch."""
