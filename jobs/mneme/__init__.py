"""The only code that knows dsh-mneme's tables and its Markdown mirror."""
