"""Bits, surprisal, studies' tables and documents."""
