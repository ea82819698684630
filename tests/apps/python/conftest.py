import subprocess
import sys
import textwrap

import planted
import pytest


@pytest.fixture
def edges():
    return planted.generate("noisy-edges", n=200, c=6, rho=0.1, seed=1)


@pytest.fixture
def script(tmp_path):
    """Starts some lines in a Python process of their own."""
    started = []

    def start(lines):
        command = [sys.executable, "-u", "-c", "import planted\n" + textwrap.dedent(lines)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(command, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
