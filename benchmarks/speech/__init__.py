"""Speech recognition: synthetic speech, a real acoustic model, and each language model in pyctcdecode."""
