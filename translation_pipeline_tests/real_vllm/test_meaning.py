"""The score and the judge on real servers."""

import pytest
from huggingface_hub import snapshot_download

from benchmarks import judge
from benchmarks.meaning import ON_THE_CPU, Checkers
from benchmarks.wmt24 import REPLIES
from translation_pipeline.quality import Hypothesis
from translation_pipeline.text import Segment
from translation_pipeline_tests.project import wait_for
from translation_pipeline_tests.real_vllm.environment import ARGS, BIN, ENV, MODEL, SERVER

pytestmark = [pytest.mark.vllm, pytest.mark.timeout(1800)]
SHORT = [
    ("Yes.", "はい。"),
    ("Sure!", "もちろんです！"),
    ("Alice Cooper", "アリス・クーパー"),
    ("None of the above", "該当なし"),
]
SHORT += [("Kyoto", "京都"), ("See [1].", "[1]を参照。"), ("[1] and [2]", "[1]と[2]"), ("Step 3", "ステップ3")]


def test_labse_gives_the_same_verdicts_on_both_engines_and_no_alarm_for_short_texts():
    short = [
        Hypothesis(Segment(one, tuple(n for n in ("[1]", "[2]") if n in one)), two, "en", "ja") for one, two in SHORT
    ]
    kinds = ("correct: GPT-4's", "another paragraph's translation", "one sentence replaced", "one sentence added")
    good, *bad = (REPLIES[kind](True)[::5] for kind in kinds)
    replies = [*short, *good, *(one for own in bad for one in own)]
    files = ["*.json", "vocab.txt", "model.safetensors", "2_Dense/model.safetensors"]
    folder = snapshot_download(ON_THE_CPU["score"]["model"], allow_patterns=files, ignore_patterns=["onnx/*"])

    ours = Checkers(ON_THE_CPU, replies).scores["score"]
    theirs = Checkers({"score": {"model": folder, "server": SERVER}}, replies).scores["score"]

    assert [ours[one] < 0.5 for one in replies] == [theirs[one] < 0.5 for one in replies]
    assert min(ours[one] for one in (*short, *good)) >= 0.5
    assert sum(ours[one] < 0.5 for own in bad for one in own) >= 0.8 * sum(map(len, bad))


@pytest.fixture
def resident(project, free_port):
    flags = ["--host", "127.0.0.1", "--port", str(free_port), "--max-model-len", "4096", *ARGS]
    server = project.start(BIN / "vllm", "serve", MODEL, *flags, env=ENV)
    try:
        wait_for(lambda: "startup complete" in server.printed(), 600)
        yield f"http://127.0.0.1:{free_port}"
    finally:
        server.terminate()
        server.wait()


def test_one_job_drafts_scores_judges_and_refines_and_the_judge_is_measured(project, resident, capsys):
    """The small model can neither translate nor judge. This shows that the stages work together."""
    good = ["The house is small.", "She reads a book every week."]
    doubted = "We bought 12 apples."  # t5-small cannot write the Ä
    del project.values["draft"]
    project.set(target_lang="de", draft={"model": "google-t5/t5-small", "sampling": {"top_k": 1}}, **ON_THE_CPU)
    project.set(refine={"model": MODEL, "only": "doubted", "server": SERVER})
    project.set(judge={"model": MODEL, "server": {"url": resident}})
    project.shard("a.parquet", [*good, doubted])

    report = project.run()
    judge.main([resident, "--replies", "2"])

    stages = report.stages
    assert [stages[name].server_starts for name in ("draft", "score", "refine")] == [1] * 3
    assert (stages["score"].segments, stages["draft_judge"].outcomes["ok"]) == (3, 3) and stages["refine"].segments
    printed = capsys.readouterr().out
    assert (
        all(f"| the {name} | 1 | 1 |" in printed for name in ("rules", "score", "judge")) and "on 0 replies" in printed
    )
    assert project.column("text_de")[0] == "Das Haus ist klein." and min(project.column("translation_score")[:2]) > 0.7
    assert all(0 <= score <= 100 for score in project.column("translation_judge_score"))


def test_a_packed_job_with_context_costs_no_row(project):
    text = "# Trains\n\nThe train leaves at noon.\n\n- Run `make`.\n- Read the book."
    project.set(columns=["chat"], draft={"pack": True, "row_context": True, "sampling": {"max_tokens": 24}})
    project.shard("a.parquet", chat=[[{"role": "user", "content": "When?"}, {"role": "assistant", "content": text}]])

    draft = project.run().stages["draft"]

    assert draft.segments == sum(draft.outcomes.values()) == 5 and draft.generation_tokens > 0
    assert len(project.rows()) == 1
