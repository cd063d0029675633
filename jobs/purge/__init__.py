"""Deleting entries that have been archived for long enough, but never the last copy of a lasting fact."""
