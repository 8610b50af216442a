import threading

from auditbox import tasks
from auditbox.threads import in_slices


def test_progress_moves_within_a_long_task_and_ends_at_the_whole(monkeypatch):
    monkeypatch.setattr(tasks, "_SECONDS_BETWEEN", -1)
    marks = []
    work = [tasks.Task("Long", lambda: in_slices(lambda part: None, 50, 1)), tasks.Task("Short", lambda: 7)]
    tasks.run_tasks(work, lambda stage, done: marks.append(done))
    assert [task.result for task in work] == [None, 7]
    assert marks == sorted(marks)
    assert len(set(marks)) > 50
    assert marks[-1] > 0.999


def test_a_spare_task_fills_a_waiting_core_and_is_not_done_again(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    runs, started = [], threading.Event()
    spare = tasks.Task("Spare", lambda: runs.append(started.set()))
    tasks.run_tasks([waiting := tasks.Task("Long", lambda: started.wait(10))], lambda stage, done: None, [spare])
    tasks.run_tasks([spare], lambda stage, done: None)
    assert waiting.result
    assert len(runs) == 1


def test_no_spare_task_starts_once_the_others_are_done(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    tasks.run_tasks([tasks.Task("Short", lambda: 7)], lambda stage, done: None, [spare := tasks.Task("Spare", int)])
    assert not spare.is_done
