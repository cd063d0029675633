"""A person corrects an entry, or has the agent forget it. Each is a run that can be undone."""
