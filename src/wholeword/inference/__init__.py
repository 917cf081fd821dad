"""The reading state, the sources of words, the dynamic vocabulary, the beam and the CRF."""
