"""Card templates, installed as `peck_hf.hub_cards`."""
