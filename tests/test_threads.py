import threading
import time

import pytest

from auditbox.threads import in_threads, out_of_turn, taking_turns


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")


@pytest.mark.parametrize("lock", [None, threading.Lock()])
def test_work_within_work_keeps_its_order(lock):
    with taking_turns(lock):
        found = in_threads(lambda row: in_threads(lambda column: row * column, range(row)), range(5))
    assert found == [[row * column for column in range(row)] for row in range(5)]


def test_the_first_items_error_wins_and_no_more_are_started():
    started, failed = [], threading.Event()

    def work(item):
        started.append(item)
        if item == 0:
            failed.wait(10)
        failed.set()
        raise ValueError(item)

    with pytest.raises(ValueError, match="0"):
        in_threads(work, range(9))
    assert sorted(started) == [0, 1]


def test_threads_that_take_turns_overlap_only_when_one_steps_aside(monkeypatch):
    monkeypatch.setattr("auditbox.threads._PATIENCE", 60)
    meeting, events = threading.Barrier(2, timeout=10), []

    def work(item):
        with out_of_turn():
            meeting.wait()
        events.append(item)
        time.sleep(0.01)
        events.append(item)

    with taking_turns(threading.Lock()):
        in_threads(work, range(2))
    assert events in ([0, 0, 1, 1], [1, 1, 0, 0])


def test_a_thread_that_waits_in_its_turn_does_not_stop_the_other():
    meeting = threading.Barrier(2, timeout=10)
    with taking_turns(threading.Lock()):
        assert sorted(in_threads(lambda _: meeting.wait(), range(2))) == [0, 1]


def test_a_turn_is_given_back_after_stepping_aside_twice():
    with taking_turns(lock := threading.Lock()), out_of_turn(), out_of_turn():
        pass
    assert not lock.locked()


@pytest.mark.parametrize(("available", "more"), [(2, False), (4, True)])
def test_even_work_starts_no_threads_within_once_every_core_has_some(monkeypatch, available, more):
    monkeypatch.setattr("auditbox.threads._available", lambda: available)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: started.append(thread) or start(thread))
    assert in_threads(lambda k: in_threads(abs, [-k, k]), range(2), even=True) == [[0, 0], [1, 1]]
    assert (len(started) > 1) == more


def test_no_more_threads_work_than_the_user_allows(monkeypatch):
    monkeypatch.setattr("auditbox.threads._available", lambda: 8)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    before = threading.active_count()
    counts = in_threads(lambda _: max(in_threads(lambda _: threading.active_count(), range(5))), range(3))
    assert max(counts) <= before + 1


def test_very_long_work_takes_no_turns():
    with taking_turns(lock := threading.Lock()):
        assert in_threads(lambda _: lock.locked(), range(4), rows=10**9) == [False] * 4
        assert lock.locked()
