"""Patterns and choices: an automaton over tokens, which the whole text must satisfy."""
