"""The diary check. It reads names, sizes and times, and the who-page; it never changes diary text."""
