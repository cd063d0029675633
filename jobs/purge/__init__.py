"""Taking entries that have been archived for long enough out of the store. Their text stays in the volume."""
