"""The prefix beam search, and the tables that guide it."""
