"""Starts the wheel's `planted` command. It lies outside the package so as not to load NumPy."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, which the command would inherit.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    package = os.path.join(os.path.dirname(__file__), "planted")
    os.environ["PLANTED_RENDERER"] = sys.executable + "\n" + os.path.join(package, "_drawing.py")
    command = os.path.join(package, "bin", "planted")
    os.execv(command, [command, *sys.argv[1:]])
