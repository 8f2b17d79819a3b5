"""Each job beside what a user could pick instead."""
