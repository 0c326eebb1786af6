"""A busy run gives its checks to a second process. Nothing else may differ."""

import asyncio
import os

import psutil
import pytest

from translation_pipeline.pipeline.requests import second_core
from translation_pipeline.pipeline.requests.second_core import SecondCore
from translation_pipeline_tests.project import CLI, living, sentences, wait_for

pytestmark = [pytest.mark.integration, pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core")]


@pytest.fixture
def always_busy(monkeypatch):
    monkeypatch.setattr(second_core, "WATCHED_SECONDS", 0)
    monkeypatch.setattr(second_core, "BUSY_SHARE", 0)


def helpers(pid=None):
    children = psutil.Process(pid).children()
    return [one for one in children if living([one.pid]) and second_core.__name__ in one.cmdline()]


async def started(core):
    while await core.call(os.getpid) == os.getpid():
        await asyncio.sleep(0.02)


def test_the_output_is_the_same_and_no_process_is_left(project, always_busy, monkeypatch):
    texts = sentences(240)
    project.shard("a.parquet", ["\n\n".join(texts[at : at + 3]) for at in range(0, 240, 3)])
    project.set(max_flagged_share=1, max_failed_share=1)
    project.add_refiner()
    project.server.script({"contains": "week 17", "reply": "{text}"}, {"contains": "week 22", "reply": ""})
    call, remote = SecondCore.call, []

    async def once_started(core, function, *values):
        while not core._is_ready:
            await call(core, int)
            await asyncio.sleep(0.02)
        remote.append(function.__name__)
        return await call(core, function, *values)

    with monkeypatch.context() as patch:
        patch.setattr(SecondCore, "call", once_started)
        report, rows = project.run(), project.rows()
    assert {*remote} == {"checked", "checked_pack"} and 0 < report.rows.ok < 80 and not helpers()

    monkeypatch.setattr(second_core, "BUSY_SHARE", float("inf"))
    project.set(output="alone")
    project.output = project.folder / "alone"
    project.run()
    assert project.rows() == rows


def test_what_it_cannot_answer_is_worked_out_by_the_run(always_busy):
    async def work():
        await started(core := SecondCore())
        helpers()[0].kill()
        assert await asyncio.gather(core.call(abs, -1), core.call(abs, -2)) == [1, 2]
        await started(core := SecondCore())
        with pytest.raises(ValueError, match="invalid literal"):
            await core.call(int, "no number")

    asyncio.run(work())
    assert not helpers()


def test_the_run_works_too_while_the_second_process_is_behind(always_busy):
    async def work():
        await started(core := SecondCore())
        helpers()[0].suspend()
        calls = []
        for _ in range(3):  # one is sent, one waits, and one comes after that has waited too long
            calls.append(asyncio.ensure_future(core.call(os.getpid)))
            await asyncio.sleep(2 * second_core.LONGEST_WAIT_SECONDS)
        (helper,) = helpers()
        helper.resume()
        assert await asyncio.gather(*calls) == [helper.pid, helper.pid, os.getpid()]
        core.close()

    asyncio.run(work())


def test_it_ends_with_a_killed_run(project):
    project.shard("a.parquet", sentences(2000))
    project.server.script(delay=0.05)
    (project.folder / "sitecustomize.py").write_text(f"import {second_core.__name__} as one; one.BUSY_SHARE = 0")
    run = project.start(*CLI, "run", env={"PYTHONPATH": str(project.folder)})
    (helper,) = wait_for(lambda: helpers(run.pid))

    run.kill()

    wait_for(lambda: not living([helper.pid]))
