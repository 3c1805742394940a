"""Error rates, and what can be concluded from them."""
