"""The sources of the next word. Each gives the weight of a word, the mass under a prefix, and its best words."""
