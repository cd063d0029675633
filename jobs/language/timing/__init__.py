"""When an entry stops mattering: its dates, read against the day on which they were written."""
