"""What every layer uses. It imports nothing else of ours."""
