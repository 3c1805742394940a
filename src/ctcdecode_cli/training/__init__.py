"""Training any of the built-in architectures."""
