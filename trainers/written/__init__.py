"""Model-written anchors, with their expansions, negatives and blockers."""
