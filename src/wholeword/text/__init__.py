"""Files to tokens to symbols, and the counts taken over them."""
