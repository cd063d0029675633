"""Setting a native install up: its settings file, the plugin's row in DSH, and starting at login."""
