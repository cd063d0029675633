"""Short texts for people, in both languages."""
