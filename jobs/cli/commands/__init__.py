"""A module for each command. NAME.py defines NAME_command, and is loaded when that is called."""
