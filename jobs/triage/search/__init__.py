"""Finding the pairs of entries that are worth comparing."""
