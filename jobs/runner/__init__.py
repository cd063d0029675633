"""`serve`: the schedule, the triggers and the request folder."""
