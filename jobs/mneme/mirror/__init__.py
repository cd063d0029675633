"""mneme's Markdown mirror of the store."""
