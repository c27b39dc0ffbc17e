"""Learning from use: what people correct, what to suggest, and whether a version is healthy."""
