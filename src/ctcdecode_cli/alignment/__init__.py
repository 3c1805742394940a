"""Placing known tokens in time."""
