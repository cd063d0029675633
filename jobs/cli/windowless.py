"""`serve` for Task Scheduler, which sets no variables, under pythonw, which has no standard output.

Its arguments are variables, as NAME=VALUE.
"""

import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from jobs.cli.main import main

if __name__ == "__main__":
    os.environ.update(argument.partition("=")[::2] for argument in sys.argv[1:])
    sys.argv[1:] = ["serve"]
    with (
        Path(os.devnull).open("w", encoding="utf-8") as nowhere,
        redirect_stdout(nowhere),
        redirect_stderr(nowhere),
    ):
        main()
