"""Removing one entry and its text for good. This cannot be undone."""
