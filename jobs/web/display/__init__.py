"""Entries and decisions, prepared for the templates."""
