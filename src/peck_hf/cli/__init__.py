"""The `peck` command: argument parsing and printing."""
