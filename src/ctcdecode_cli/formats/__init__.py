"""Files that users bring, and files written for them."""
