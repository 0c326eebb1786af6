"""Checks the checkers on WMT24's Japanese: `python -m benchmarks.meaning [SETTINGS.yaml]`.

It starts the servers of the file's `score` and `judge` sections. Without a file it runs LaBSE on the CPU.
"""

import argparse
import asyncio
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.checks import print_table, share
from benchmarks.parallel_texts import documentation, rated_replies, sentences, word_problems
from benchmarks.wmt24 import REPLIES
from translation_pipeline.dispatch.dispatcher import Dispatcher
from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.dispatch.tasks import task_group
from translation_pipeline.pipeline.fitting.fitting import FamilyChanged
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.requests.watch import PROBE
from translation_pipeline.pipeline.scorers import Score
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.prompts import Question
from translation_pipeline.prompts.channels import ChannelFinder
from translation_pipeline.quality import Hypothesis, review, score_clears
from translation_pipeline.quality.verdict import Verdict
from translation_pipeline.serving.server import Server
from translation_pipeline.settings import Settings

ON_THE_CPU = {"score": {"model": "sentence-transformers/LaBSE", "server": {"engine": "ctranslate2"}}}
_VALUES = {
    "score": lambda answer: Score.model_validate_json(answer).value,
    "judge": lambda answer: Verdict.model_validate_json(answer).score,
}
_GOOD_RATING, _BAD_RATING = 90, 60


class Checkers:
    """The scores of some replies, by the settings' section. A reply without an answer has 0."""

    def __init__(self, sections: dict, replies: Iterable[Hypothesis], folder: Path = Path()) -> None:
        unique = list(dict.fromkeys(replies))
        with tempfile.TemporaryDirectory() as scratch:
            unused = {"input": f"{scratch}/in", "output": f"{scratch}/out", "draft": {"model": "unused/model"}}
            values = unused | {"source_lang": "en", "target_lang": "ja"} | sections
            settings = Settings.model_validate(values, context={"folder": folder})
            pipeline = Pipeline(settings)
            stages = [stage for stage in pipeline.stages if not stage.translates]
            self.limits = {stage.name: getattr(settings, stage.name).min_score for stage in stages}
            self.answers = {
                stage.name: dict(zip(unique, _answers(pipeline, stage, unique, Path(scratch)), strict=True))
                for stage in stages
            }
        self.unanswered = {name: list(own.values()).count("") for name, own in self.answers.items()}
        self.scores = {
            name: {reply: _VALUES[name](answer) if answer else 0 for reply, answer in own.items()}
            for name, own in self.answers.items()
        }

    def doubt(self, reply: Hypothesis, *names: str) -> bool:
        """Whether the rules or any of these do."""
        score = self.scores["score"][reply] if "score" in names else 0
        standing = [one for one in review(reply) if not score_clears(one, score)]
        return bool(standing) or any(self.scores[name][reply] < self.limits[name] for name in names)


def _answers(pipeline: Pipeline, stage: Stage, replies: list[Hypothesis], logs: Path) -> list[str]:
    while True:
        with suppress(FamilyChanged):
            if not stage.fitting.work_out(binds=True):
                return asyncio.run(_asked(stage, replies, logs))
        pipeline.take_family(stage)


async def _asked(stage: Stage, replies: list[Hypothesis], logs: Path) -> list[str]:
    stats, deployment = StageStats(), stage.deployment
    probe = stage.family.request(Question(PROBE))
    async with task_group() as group:
        dispatcher = Dispatcher(
            group,
            deployment.server,
            lambda replica: Server(deployment, replica, stats.server, "the meaning benchmark", logs),
            probe,
            stats,
        )
        worker = stage.worker(ChannelFinder(dispatcher.ask, probe).ask)
        attempts = await asyncio.gather(*(worker.answer(Question(one.segment, one.text)) for one in replies))
        dispatcher.close()
    return [one.text for one in attempts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", type=Path, nargs="?")
    parser.add_argument("--tuned-on", action="store_true", help="use the documents on which the limits were chosen")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use only each Nth reply")
    flags = parser.parse_args()
    values = yaml.safe_load(flags.settings.read_bytes()) if flags.settings else ON_THE_CPU
    if not (sections := {key: values[key] for key in ("score", "judge") if values.get(key)}):
        parser.error(f"{flags.settings} has neither `score` nor `judge`")
    kinds = {name: replies(not flags.tuned_on) for name, replies in REPLIES.items()}
    # Other lines than those that were looked at while the limits were chosen.
    kinds["correct: NTREX's sentences"] = sentences("en", "ja")[5::12]
    kinds["correct: MGSM's questions"] = word_problems("en", "ja")[1::4]
    kinds["correct: Vite's lines, with placeholders"] = documentation()[5::12]
    kinds = {name: replies[:: flags.every] for name, replies in kinds.items()}
    rated = dict(list(rated_replies(not flags.tuned_on).items())[:: flags.every])
    everything = [*rated, *(one for replies in kinds.values() for one in replies)]
    checkers = Checkers(sections, everything, flags.settings.absolute().parent if flags.settings else Path())

    kinds[f"rated {_GOOD_RATING} or higher by people"] = [one for one in rated if rated[one] >= _GOOD_RATING]
    kinds[f"rated below {_BAD_RATING} by people"] = [one for one in rated if rated[one] < _BAD_RATING]
    teams = [[], *([name] for name in sections), *([list(sections)] if len(sections) > 1 else [])]
    print_table(
        ["reply", "replies", *(f"doubted by {' + '.join(['rules', *team])}" for team in teams)],
        (
            [name, str(len(replies)), *(share(checkers.doubt(one, *team) for one in replies) for team in teams)]
            for name, replies in kinds.items()
        ),
    )
    table = pd.DataFrame({name: [scores[one] for one in rated] for name, scores in checkers.scores.items()})
    agreement = table.rank().corrwith(pd.Series(list(rated.values())).rank())
    print_table(
        ["checker", "rated replies", "Spearman correlation with people's ratings"],
        ([name, str(len(rated)), f"{value:.2f}"] for name, value in agreement.items()),
    )


if __name__ == "__main__":
    main()
