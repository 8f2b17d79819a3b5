"""Losses, collators, and a config and trainer for each model."""
