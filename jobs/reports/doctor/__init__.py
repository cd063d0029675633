"""Looking for what is wrong with an installation. Each finding comes with its fix, and nothing is changed."""
