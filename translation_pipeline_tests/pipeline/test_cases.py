"""Replies that the first release got wrong, from `../shared/cases`."""

import json

import pytest

from translation_pipeline_tests.public_data import public

pytestmark = pytest.mark.integration
NEEDS_THE_SCORE = "short sentence dropped"


def test_each_is_mended_or_not_ok(project):
    cases = map(json.loads, public("../cases/replies.jsonl").read_text("utf-8").splitlines())
    project.set(max_failed_share=1, max_flagged_share=1)
    for number, case in enumerate(one for one in cases if one["kind"] != NEEDS_THE_SCORE):
        longest_first = sorted(case["replies"], key=len, reverse=True)
        project.server.script(*({"contains": source, "reply": case["replies"][source]} for source in longest_first))
        project.shard("a.parquet", [case["source"]])
        project.set(draft={"revision": str(number)})

        project.run()

        (row,) = project.rows()
        if case["right"].startswith("ok"):
            assert row["translation_status"] == "ok" and "<" not in row["text_ja"], case
        else:
            assert row["translation_status"] != "ok" or f"ok: {row['text_ja']}" != case["got"], case
