"""Model-written links, which the bundled linker learns from."""
