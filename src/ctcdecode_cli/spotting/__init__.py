"""Keyword spotting: finding where phrases are said, by scoring each against the audio."""
