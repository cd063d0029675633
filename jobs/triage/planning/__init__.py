"""Triage's three steps: read each entry, relate entries into groups, and settle each group."""
