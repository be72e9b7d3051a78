"""Runs `ingot` commands in one process that lasts: see Repeater.cpp."""

import atexit
import os
import subprocess
import tempfile
import threading
from pathlib import Path


def _find_surroundings():
    return os.getcwd(), dict(os.environ)


class Repeater:
    def __init__(self, device):
        self.device = device
        self.process = None
        self.surroundings = None
        self.lock = threading.Lock()
        atexit.register(self.stop)

    def stop(self):
        if self.process:
            self.process.communicate()
            self.process = None

    def _start(self):
        self.stop()
        self.surroundings = _find_surroundings()
        # compute-sanitizer drops these from the environment of a new process.
        empty = [name for name, value in os.environ.items() if not value]
        self.process = subprocess.Popen(
            ["ingot-repeater", self.device, *empty],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, command):
        """Returns what `subprocess.run` would, if it captured text."""
        with self.lock, tempfile.TemporaryDirectory() as folder:
            if not self.process or self.surroundings != _find_surroundings():
                self._start()
            Path(folder, "words").write_text("".join(f"{w}\0" for w in command))
            stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
            stdout.touch()
            stderr.touch()
            print(folder, file=self.process.stdin, flush=True)
            status = int(self.process.stdout.readline() or self.process.wait())
            if self.process.poll() is not None:
                self.stop()
            return subprocess.CompletedProcess(
                command, status, stdout.read_text(), stderr.read_text()
            )
