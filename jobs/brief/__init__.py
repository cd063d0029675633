"""What the agent is told of its person: a brief for each session, and recall for each message."""
