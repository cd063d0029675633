"""The `dsh-keeper` command."""
