"""The state of everything, gathered once for the command, the slash command and the page."""
