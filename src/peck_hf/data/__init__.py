"""Readers, event-to-sentence rewriting and the silver profile data set."""
