"""From decisions to guarded writes."""
