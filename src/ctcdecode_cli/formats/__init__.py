"""Files that users bring, and those that ctcdecode stores to read again."""
