"""The browser demo, which needs the `demo` extra."""
