"""Model-written persona facts that the judges train on. docs/judge.md has the format."""
