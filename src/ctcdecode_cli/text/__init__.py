"""Text as people write it: its language, its spoken words and their pronunciations."""
