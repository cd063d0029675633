"""Settings: `schema` says what they are, `sources` where they come from, and `load` joins the two."""
