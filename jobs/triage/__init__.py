"""Triage: routing rules, duplicate search, merges, the model's say, and what is left for people."""
