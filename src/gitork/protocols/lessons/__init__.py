"""Lessons in an agent's memory files: counting them, and promoting those that repeat."""
