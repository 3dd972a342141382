"""Run ocpcheck on a terminal, or in the background while a test acts on the cluster."""

import contextlib
import os
import pty
import subprocess
import threading

from tests.support.control_plane import wait_for
from tests.support.programs import program
from tests.support.running import environment


def on_terminal(*arguments, typed="", kubeconfig=None, **env):
    """The exit code, and all that the terminal showed."""
    ours, theirs = pty.openpty()
    command = [program("ocpcheck"), *map(str, arguments)]
    variables = environment(kubeconfig, TERM="xterm", **env)
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=variables) as process:
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
        os.close(ours)
    return process.returncode, shown.decode()


class Background:
    """Use as a context manager. `stdout` and `stderr` grow as the program writes."""

    def __init__(self, *arguments, kubeconfig):
        command = [program("ocpcheck"), *map(str, arguments)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(command, text=True, env=environment(kubeconfig), **pipes)
        self.stdout = self.stderr = ""
        self._readers = [threading.Thread(target=self._read, args=(name,)) for name in ("stdout", "stderr")]
        for reader in self._readers:
            reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.wait()
        assert "Traceback" not in self.stderr and "internal error" not in self.stderr, self.stderr

    def until(self, text):
        def has_said_it():
            assert self.process.poll() is None or text in self.stdout + self.stderr, self.stderr
            return text in self.stdout + self.stderr

        wait_for(has_said_it, f"ocpcheck to print {text!r}")

    def end(self, signal):
        self.process.send_signal(signal)
        return self.wait()

    def wait(self):
        status = self.process.wait(timeout=120)
        for reader in self._readers:
            reader.join()
        return status

    def _read(self, name):
        with getattr(self.process, name) as stream:
            for line in stream:
                setattr(self, name, getattr(self, name) + line)
