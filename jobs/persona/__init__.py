"""Personas: a memory tagged `persona:<name>` belongs to that persona, and an untagged one is shared."""
