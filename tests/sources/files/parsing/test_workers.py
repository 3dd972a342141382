import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import pytest

from kubectl_ocpcheck.model.objects.queries import FieldMask
from kubectl_ocpcheck.model.progress import Progress
from kubectl_ocpcheck.sources.files.inputs.entries import InputFile
from kubectl_ocpcheck.sources.files.parsing import workers
from kubectl_ocpcheck.sources.files.source import read_files
from tests.support.inputs import names, packed, read, write_tree
from tests.support.objects import manifest
from tests.support.running import ocpcheck
from tests.support.terminal import on_terminal

NAMES = [f"n{number:02}" for number in range(20)]
FILES = {f"{name}.yaml": manifest(name, labels={"a": "b"}) for name in NAMES}
only_with_fork = pytest.mark.skipif(sys.platform != "linux", reason="the patch reaches only forked workers")


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(workers, "BATCH_BYTES", 2000)
    monkeypatch.setattr(workers, "worker_count", lambda: 2)


@pytest.mark.parametrize("platform", [sys.platform, "darwin"])
def test_workers_share_the_reading(tmp_path, monkeypatch, mocker, platform):
    monkeypatch.setattr(sys, "platform", platform)
    here = mocker.spy(workers, "read_contents")
    snapshot = read(write_tree(tmp_path, {"all.tar": packed(FILES)}) / "all.tar")
    assert [(item.name, item.labels) for item in snapshot] == [(name, {"a": "b"}) for name in NAMES]
    assert here.call_count < len(FILES) and multiprocessing.active_children() == []


@only_with_fork
def test_the_work_of_a_dead_worker_is_done_again(tmp_path, monkeypatch):
    parent, read_contents = os.getpid(), workers.read_contents

    def die_at_some(file, mask):
        if os.getpid() != parent and file.shown.endswith("3.yaml"):
            os._exit(1)
        return read_contents(file, mask)

    monkeypatch.setattr(workers, "read_contents", die_at_some)
    assert names(read(write_tree(tmp_path, FILES))) == NAMES


@only_with_fork
def test_one_process_serves_when_no_other_can_start(tmp_path, mocker):
    mocker.patch("os.fork", side_effect=BlockingIOError)
    assert names(read(write_tree(tmp_path, FILES))) == NAMES


@only_with_fork
@pytest.mark.parametrize("refused", ["_ExecutorManagerThread", "QueueFeederThread", "_exit_with_parent"])
def test_one_process_serves_when_a_thread_cannot_start(tmp_path, monkeypatch, capfd, refused):
    start = threading.Thread.start

    def start_or_refuse(thread):
        if refused in repr(thread):
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_or_refuse)
    spy = []
    read_contents = workers.read_contents
    monkeypatch.setattr(workers, "read_contents", lambda *args: spy.append(args) or read_contents(*args))
    assert names(read(write_tree(tmp_path, FILES))) == NAMES
    assert (len(spy), capfd.readouterr().err) == (len(FILES), "")


def test_few_batches_are_in_flight():
    taken = []

    def files():
        for name in NAMES:
            taken.append(name)
            yield InputFile(name, name, size=workers.BATCH_BYTES, data=b"")

    results = workers.read_all(files(), FieldMask(), Progress())
    ahead = [len(taken) - done for done, _ in enumerate(results)]
    assert len(ahead) == len(NAMES) and max(ahead) <= workers.FEWEST_BATCHES


SCRIPT = """
import os, signal, struct, sys, time
from multiprocessing.queues import SimpleQueue
from kubectl_ocpcheck.cli.main import main
from kubectl_ocpcheck.sources.files.parsing import workers
workers.BATCH_BYTES, workers.worker_count = 2000, lambda: 2

def stall(file, mask):
    os.write(1, b"reading\\n")
    time.sleep(600)

def die_while_answering(queue, answer):
    os.write(queue._writer.fileno(), struct.pack("!i", 1 << 20) + b"half")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def start_check(folder, patch):
    command = [sys.executable, "-c", f"{SCRIPT}\n{patch}\nmain()", "all", "-f", folder, "-o", "json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, **pipes, text=True, start_new_session=True)


@only_with_fork
def test_a_worker_that_dies_while_it_answers_stops_nothing(tmp_path):
    check = start_check(write_tree(tmp_path, FILES), "SimpleQueue.put = die_while_answering")
    report, errors = check.communicate(timeout=60)
    assert (check.returncode, json.loads(report)["errors"], errors) == (0, [], "")


@only_with_fork
@pytest.mark.parametrize(
    ("send", "number", "status"),
    [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGKILL, -signal.SIGKILL)],
    ids=["Ctrl-C", "killed"],
)
def test_no_worker_outlives_the_parent(tmp_path, send, number, status):
    check = start_check(write_tree(tmp_path, FILES), "workers.read_contents = stall")
    assert check.stdout.readline() == "reading\n"
    send(check.pid, number)
    # The pipes close only when the workers, which hold them too, are gone.
    _, errors = check.communicate(timeout=60)
    assert (check.returncode, errors) == (status, "")


def test_an_interrupt_leaves_no_worker(tmp_path):
    started = []

    class Interrupted(Progress):
        def advance(self, units=1):
            started.extend(worker.pid for worker in multiprocessing.active_children())
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_files([str(write_tree(tmp_path, FILES))], FieldMask(), Interrupted())
    assert started
    for pid in started:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_progress_ends_at_what_was_expected(tmp_path, mocker):
    progress = mocker.Mock()
    read_files([str(write_tree(tmp_path, FILES))], FieldMask(), progress)
    for method in (progress.expect, progress.advance):
        assert sum(call.args[0] for call in method.call_args_list) == len(FILES)


def test_one_large_export_shows_a_bar_from_the_start_on_a_terminal_only(tmp_path):
    export = tmp_path / "export.json"
    data = {"text": "x" * workers.LONG_BATCH_BYTES}
    large = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "large"}, "data": data}
    export.write_text(json.dumps(large))
    shown = on_terminal("annotations", "-f", export)[1]
    assert "]   0%" in shown and "100%" not in shown
    assert f"\r{' ' * 45}\r" in shown, "the bar is cleared"
    assert ocpcheck("annotations", "-f", export).stderr == ""


def test_small_input_imports_little(tmp_path):
    script = """
import sys
from kubectl_ocpcheck.model.objects.queries import FieldMask
from kubectl_ocpcheck.model.progress import Progress
from kubectl_ocpcheck.sources.files.source import read_files
before = set(sys.modules)
read_files(sys.argv[1:], FieldMask(), Progress())
print({"multiprocessing", "tarfile", "yaml"} & (set(sys.modules) - before))
"""
    command = [sys.executable, "-c", script, write_tree(tmp_path, FILES)]
    assert subprocess.check_output(command, text=True) == "set()\n"
