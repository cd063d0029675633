"""A person settles open cases and pins entries. Their answers are remembered until they take them back."""
