"""`gpuops-sim` and `python -m gpuops`: the simulator that came with the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and the simulator would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("gpuops-sim"), ["gpuops-sim", *sys.argv[1:]])


if __name__ == "__main__":
    main()
