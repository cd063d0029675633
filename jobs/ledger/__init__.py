"""The runner's own SQLite file, with a module for each group of tables."""
