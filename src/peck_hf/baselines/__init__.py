"""Other people's systems, for comparison."""
