"""How well a slot server is fed."""

import json
from itertools import islice

from benchmarks.speed.rig import SLOT_SERVER, Result, different_sentences, release, run_datatrove, run_ours, slot_server
from translation_pipeline_tests.project import Project
from translation_pipeline_tests.public_data import public

_TOKEN_SECONDS = 0.006  # 167 tokens a second for one request, as in the reference deployment


def uneven(project: Project) -> list[Result]:
    supply = different_sentences(10_000)
    for shard in range(60):
        lengths = [30 if row == shard % 10 else 1 for row in range(10)]
        documents = ["\n\n".join(" ".join(islice(supply, 2)) for _ in range(length)) for length in lengths]
        project.shard(f"{shard:02}.parquet", documents)
    with slot_server(project, 32, _TOKEN_SECONDS) as figures:
        run_ours(project)
        ours = figures()
        run_datatrove(project)
        peer = figures()
    detail = f"{ours.seconds:.1f} s; datatrove {peer.busy:.1%} busy, {peer.seconds:.1f} s"
    return [Result("60 uneven shards, 32 slots: share of slots busy", ours.busy, 0.97, detail)]


def pairs(project: Project) -> list[Result]:
    """`chosen` is the reference answer, and `rejected` is unrelated prose of its length."""
    questions = {one["question_id"]: one["turns"] for one in _json_lines("mt-bench/question.jsonl")}
    supply, sides = different_sentences(10_000), {"chosen": [], "rejected": []}
    for answer in _json_lines("mt-bench/reference_answer.gpt-4.jsonl"):
        (first, second), (reply, good) = questions[answer["question_id"]], answer["choices"][0]["turns"]
        bad = ""
        while len(bad) < len(good):
            bad += next(supply) + " "
        for side, last in (("chosen", good), ("rejected", bad)):
            turns = zip(("user", "assistant") * 2, (first, reply, second, last), strict=True)
            sides[side].append([{"role": role, "content": content} for role, content in turns])
    project.shard("pairs.parquet", **sides)
    project.set(columns=list(sides), max_flagged_share=1, max_failed_share=1)
    with slot_server(project, 8, _TOKEN_SECONDS) as figures:
        run_ours(project)
        ours = figures()
        run_datatrove(project)
        peer = figures()
    detail = f"{ours.tokens:,} tokens in {ours.seconds:.1f} s; datatrove {peer.tokens:,} in {peer.seconds:.1f} s"
    return [Result("MT-Bench as pairs, 8 slots: speed over datatrove's", peer.seconds / ours.seconds, 1.4, detail)]


def whole_rows(project: Project) -> list[Result]:
    """With `pack: row`, a request may wait for the translation of what it follows.

    Each set has 40 rows. With 8 slots, the longest chat alone would take as long as all the rest.
    """
    run_earlier = release(project, "dccf7b0")
    results, sets = [], {"kto": ["messages"], "dpo": ["conversations", "chosen", "rejected"]}
    for name, columns in sets.items():
        project.set(input=str(public(f"llama-factory/{name}_en_demo.json")), output=name, columns=columns)
        project.set(draft={"pack": "row", "inline": "visible"}, max_flagged_share=1, max_failed_share=1)
        with slot_server(project, 4, _TOKEN_SECONDS) as figures:
            run_ours(project)
            ours = figures()
            project.set(output=f"{name}-earlier")
            run_earlier()
            earlier = figures()
        what = f"`pack: row` on {'chats' if name == 'kto' else 'preference pairs'}, 4 slots: share of slots busy"
        detail = "; dccf7b0 ".join(
            f"{one.busy:.1%}, {one.requests} requests, {one.seconds:.1f} s" for one in (ours, earlier)
        )
        results.append(Result(what, ours.busy, 0.97, detail))
    return results


def instant(project: Project) -> list[Result]:
    project.shard("sentences.parquet", list(different_sentences(10_000)))
    with slot_server(project, 256) as figures:
        run_ours(project)
        ours = figures()
        run_datatrove(project)
        peer = figures()
    # Repairs are requests too, but count against us.
    rate, peer_rate = 10_000 / ours.seconds, peer.requests / peer.seconds
    detail = f"{rate:,.0f} sentences/s in {ours.requests:,} requests; datatrove {peer_rate:,.0f}"
    return [Result("10,000 sentences, instant replies: rate over datatrove's", rate / peer_rate, 3.5, detail)]


def replicas(project: Project) -> list[Result]:
    project.shard("sentences.parquet", list(different_sentences(1280)))
    seconds = {}
    for count in (1, 4):
        server = {"command": SLOT_SERVER, "args": "--request-seconds 0.25", "replicas": count, "gpus": []}
        project.set(output=f"with-{count}", draft={"server": server})
        seconds[count] = project.run().stages["draft"].translating_seconds
    detail = f"{seconds[4]:.1f} s; one replica {seconds[1]:.1f} s"
    return [Result("fixed latency, four replicas: speed over one's", seconds[1] / seconds[4], 3.6, detail)]


def _json_lines(name: str) -> list[dict]:
    return [json.loads(line) for line in public(name).read_text("utf-8").splitlines()]
