"""The two ways to the store: directly, or through the DSH plugin."""
