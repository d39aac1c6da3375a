"""Learning from a reader's decisions. It needs no torch."""
