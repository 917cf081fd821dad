"""Typing: keys saved beside the peers, invented words, slips and adaptation."""
