"""Prefix counts, n-grams and the cache's index: sorted integer arrays and their kernels."""
