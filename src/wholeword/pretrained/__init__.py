"""A pretrained model of word pieces, read as a source of whole tokens. Only `transformer` needs torch."""
