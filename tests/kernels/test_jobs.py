from auditbox.kernels import jobs
from auditbox.kernels.runtime import in_slices


def test_progress_moves_within_a_long_job_and_ends_at_the_whole(monkeypatch):
    monkeypatch.setattr(jobs, "_SECONDS_BETWEEN", -1)
    marks = []
    work = [jobs.Job("Long", lambda: in_slices(lambda part: None, 50, 1)), jobs.Job("Short", lambda: 7)]
    assert jobs.run_jobs(work, lambda stage, done: marks.append(done)) == [None, 7]
    assert marks == sorted(marks)
    assert len(set(marks)) > 50
    assert marks[-1] > 0.999
