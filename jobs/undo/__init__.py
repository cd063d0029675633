"""Taking decisions back. What a person brings back is never triaged or purged away again."""
