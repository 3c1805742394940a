"""The prefix beam search, and the tables for shallow fusion."""
