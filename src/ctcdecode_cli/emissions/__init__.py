"""A model's output: the record, its checks, and its files."""
