"""One request to a model, for each way of reaching one."""
