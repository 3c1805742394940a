"""A model's tokens, and how they and text turn into each other."""
