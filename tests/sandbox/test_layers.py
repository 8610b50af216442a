"""What a worker can and cannot do. Every file, listener and process aimed at is the test's own."""

import json
import os
import socket
import subprocess
import sys

import pytest

from auditbox.errors import InputError
from auditbox.sandbox import landlock, linux
from auditbox.sandbox.reach import PACKAGE


def has_landlock():
    try:
        return linux.AVAILABLE and linux.syscall(landlock.CREATE_RULESET, None, 0, landlock.ASK_VERSION) > 0
    except OSError:
        return False


pytestmark = pytest.mark.skipif(not has_landlock(), reason="needs Linux 5.13 or later, with Landlock enabled")


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    for name in ("train.csv", "other.csv"):
        (folder / name).write_text("a\n1\n")
    return folder


def test_all_the_kernels_layers_hold(started):
    with started("return None") as worker:
        worker.expect("result")
        assert worker.layers == ("landlock", "seccomp", "no-core-dumps")


def test_the_worker_is_confined_before_any_analysis_library_or_thread(confined):
    modules, threads = confined("return list(sys.modules), len(os.listdir('/proc/self/task'))")
    assert not {"numpy", "duckdb", "numba", "pandas", "cryptography"} & set(modules)
    assert threads == 1


def test_the_worker_reads_its_inputs_and_writes_its_scratch(confined, data):
    body = """
        (scratch.temporary / "copy").write_text(given["train"].read_text())
        return (scratch.temporary / "copy").read_text(), (scratch.temporary / "copy").stat().st_mode & 0o777
    """
    assert confined(body, inputs={"train": data / "train.csv"}) == ["a\n1\n", 0o600]


def test_relative_and_linked_inputs_are_readable(confined, data, monkeypatch):
    monkeypatch.chdir(data)
    (data / "link.csv").symlink_to("train.csv")
    assert confined("return given['train'].read_text()", inputs={"train": "link.csv"}) == "a\n1\n"


def test_other_files_can_be_neither_read_nor_changed(refusals, data, temporary):
    attempts = [
        "given['train'].with_name('other.csv').read_text()",
        "os.listdir(given['train'].parent)",
        "given['train'].write_text('')",
        "os.truncate(given['train'], 0)",
        "given['train'].unlink()",
        "given['train'].chmod(0o777)",
        "os.utime(given['train'])",
        "os.setxattr(given['train'], 'user.note', b'x')",
        "given['train'].with_name('new').touch()",
        "os.link(given['train'], scratch.out / 'link')",
        "os.symlink(given['train'], scratch.out / 'link')",
        "Path(scratch.root.parent, 'new').touch()",
        "Path(__file__).write_text('')",
    ]
    assert refusals(attempts, inputs={"train": data / "train.csv"}) == attempts
    assert {path.name: path.read_text() for path in data.iterdir()} == {"train.csv": "a\n1\n", "other.csv": "a\n1\n"}


def test_the_paths_of_the_rules_stay_open_for_file_systems_that_would_forget_them(confined, data):
    body = 'return [os.path.realpath(f"/proc/self/fd/{number}") for number in range(300)]'
    assert str(data / "train.csv") in confined(body, inputs={"train": data / "train.csv"})


def test_code_can_be_put_in_an_anonymous_file(confined):
    body = """
        import mmap
        os.ftruncate(file := os.memfd_create("callbacks"), 4096)
        return len(mmap.mmap(file, 4096, prot=mmap.PROT_READ | mmap.PROT_EXEC))
    """
    assert confined(body) == 4096


def test_threads_are_confined_too(confined, data):
    body = """
        from concurrent.futures import ThreadPoolExecutor
        other = given["train"].with_name("other.csv")
        attempts = map(ThreadPoolExecutor().submit, (other.read_text, socket.socket))
        return [type(attempt.exception()).__name__ for attempt in attempts]
    """
    assert confined(body, inputs={"train": data / "train.csv"}) == ["PermissionError"] * 2


def test_the_checkout_around_the_package_is_not_readable(refusals):
    attempts = [f"open({__file__!r})"]
    assert refusals([*attempts, f"open({str(PACKAGE / 'errors.py')!r})"]) == attempts


@pytest.mark.parametrize("place", ["beside the data", "under the installation", "under an input folder"])
def test_the_workspace_is_unreadable_wherever_it_lies(refusals, install_job, data, place):
    around = install_job.packages / "deep" if place == "under the installation" else data
    workspace = around / "workspace"
    workspace.mkdir(parents=True)
    (workspace / "key").write_text("secret")
    (around / "shortcut").symlink_to(workspace)
    attempts = [f"open({str(around / name / 'key')!r})" for name in ("workspace", "shortcut")]
    inputs = {"train": data if place == "under an input folder" else data / "train.csv"}
    allowed = f"open({str(data / 'train.csv')!r})"
    assert refusals([*attempts, allowed], inputs=inputs, hidden=[workspace]) == attempts


def test_an_input_inside_the_workspace_opens_nothing_else_of_it(refusals, data):
    attempts = ["given['train'].with_name('other.csv').read_text()"]
    allowed = "given['train'].read_text()"
    assert refusals([*attempts, allowed], inputs={"train": data / "train.csv"}, hidden=[data]) == attempts


def test_the_workspace_itself_is_refused_as_an_input(confined, data):
    with pytest.raises(InputError, match="holds the key"):
        confined("return None", inputs={"train": data}, hidden=[data])


def test_no_socket_can_be_opened(refusals):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = [
            f"socket.socket().connect({listener.getsockname()})",
            "socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)",
            "socket.socket(socket.AF_UNIX)",
            "socket.socketpair()",
        ]
        assert refusals(attempts) == attempts
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_no_program_or_process_can_be_started(refusals):
    attempts = [
        "subprocess.run([sys.executable, '-c', ''])",
        "os.posix_spawn(sys.executable, [sys.executable, '-c', ''], {})",
        "os.fork() or os._exit(0)",
        "os.execv(sys.executable, [sys.executable, '-c', ''])",
    ]
    assert refusals(attempts) == attempts


def test_the_parent_cannot_be_signalled_or_read(refusals):
    parent = os.getpid()
    attempts = [
        f"os.kill({parent}, 0)",
        "os.kill(os.getppid(), 0)",
        f"os.pidfd_open({parent})",
        f"__import__('fcntl').fcntl(0, __import__('fcntl').F_SETOWN, {parent})",
        f"__import__('resource').prlimit({parent}, 0)",
        f"open('/proc/{parent}/environ')",
        f"open('/proc/{parent}/mem')",
    ]
    assert refusals(attempts) == attempts


def test_no_process_can_be_traced(confined):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        seize = 0x4206
        body = f"return ctypes.CDLL(None, use_errno=True).ptrace({seize}, {bystander.pid}, 0, 0), ctypes.get_errno()"
        assert confined(body) == [-1, 1]
        bystander.communicate(b"\n")


def test_the_passphrase_and_open_files_stay_with_the_parent(confined, monkeypatch, data):
    monkeypatch.setenv("AUDITBOX_PASSPHRASE", "marker-passphrase")
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    body = """
        files = [os.path.realpath(f"/proc/self/fd/{number}") for number in range(1024)]
        return dict(os.environ), files
    """
    with (data / "other.csv").open() as held:
        os.set_inheritable(held.fileno(), True)
        environment, files = confined(body)
    assert "marker-passphrase" not in str(environment)
    assert environment["NUMBA_NUM_THREADS"] == "3"
    assert str(data / "other.csv") not in files


WITHOUT = """
import json, sys
from pathlib import Path
from auditbox.sandbox import landlock, layers, reach, seccomp

def unsupported(*arguments):
    raise OSError("not in this kernel")

root, *broken = sys.argv[1:]
for name in broken:
    module, how = name.split(":")
    if how == "early":
        landlock.RIGHTS_BY_VERSION = dict.fromkeys(range(100), 14)
    else:
        globals()[module].restrict = unsupported if how == "missing" else lambda *arguments: None
held = layers.confine(reach.reach_of([], Path(root, "work"), []), Path(root, "canary"))
import shutil
Path(root, "work", "folder").mkdir()
Path(root, "work", "folder", "file").write_text("still works")
shutil.rmtree(Path(root, "work", "folder"))
print(json.dumps(held))
"""


@pytest.mark.parametrize(
    ("broken", "layers"),
    [
        (["landlock:missing"], ["seccomp", "no-core-dumps", "audit-hook"]),
        (["landlock:ineffective"], ["seccomp", "no-core-dumps", "audit-hook"]),
        (["seccomp:ineffective"], ["landlock", "no-core-dumps", "audit-hook"]),
        (["landlock:early"], ["landlock", "seccomp", "no-core-dumps"]),
        (["landlock:early", "seccomp:missing"], ["no-core-dumps", "audit-hook"]),
        (["landlock:missing", "seccomp:missing"], ["no-core-dumps", "audit-hook"]),
    ],
)
def test_a_layer_that_does_not_hold_is_not_recorded(tmp_path, broken, layers):
    (tmp_path / "work").mkdir()
    (tmp_path / "canary").touch()
    ran = subprocess.run([sys.executable, "-c", WITHOUT, tmp_path, *broken], capture_output=True, check=True)
    assert json.loads(ran.stdout) == layers
