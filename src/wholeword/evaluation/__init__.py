"""Reveal, top-k, keystroke savings and bits."""
