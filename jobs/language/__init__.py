"""Reading Chinese and English. It knows nothing of stores, runs or settings."""
