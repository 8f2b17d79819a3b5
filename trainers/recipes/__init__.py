"""Training recipes, installed as `peck_hf.recipes`."""
