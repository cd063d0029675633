"""Backups: one verified archive of the store, the diary and the volume, and the way back from it."""
