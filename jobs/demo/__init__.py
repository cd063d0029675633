"""The sample that `demo` runs on."""
