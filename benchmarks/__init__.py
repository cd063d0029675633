"""Speed and memory goals. Run `uv run python -m benchmarks` from the checkout."""
