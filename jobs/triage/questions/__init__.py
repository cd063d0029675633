"""What triage asks a model, and what it keeps of the replies."""
