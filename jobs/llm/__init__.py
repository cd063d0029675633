"""Asking an OpenAI-style endpoint: `endpoint` makes one request, and `asking` batches, caches and backs off."""
