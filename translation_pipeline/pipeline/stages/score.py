"""A model that compares each translation with its source, and doubts those that have lost its meaning."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from statistics import fmean, pstdev
from typing import Any

from translation_pipeline import quality
from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.output import notes
from translation_pipeline.corpus.output.recipe import Values
from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN
from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.requests.worker import Ask, Worker
from translation_pipeline.pipeline.rows.assembly import TranslatedRow
from translation_pipeline.pipeline.rows.row import Place, Row
from translation_pipeline.pipeline.rows.select import select
from translation_pipeline.pipeline.rows.texts import MENDED
from translation_pipeline.pipeline.scorers import SCORERS, Score
from translation_pipeline.pipeline.stages.sample import is_sampled
from translation_pipeline.pipeline.stages.stage import Answers, Stage
from translation_pipeline.prompts import Family, Question
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.settings import Settings, StageSettings, choose
from translation_pipeline.text import Segment
from translation_pipeline.units import shortened

_COLUMN = SCORE_COLUMNS["score"]
_CPU_CHARS = 50_000  # of source; LaBSE reads them in about four minutes on one slow core
# For the mean score of a model's replies, each taken as a whole. `benchmarks/first_replies.py` measures it for LaBSE.
LEAST_MEAN = 0.66
_USUAL_LIMIT = 0.5
_SHOWN, _SHOWN_CHARS = 3, 200


class DraftScores(Stage):
    """A score for the meaning of each first translation, in the translation memory."""

    name, asset, title = "score", "draft_scores", "scoring"
    key = "score"
    counted = ("ok", "failed")  # whether there is a score, not how high it is
    cost = 0.25

    def __init__(self, own: StageSettings, settings: Settings, fingerprints: Fingerprints) -> None:
        assert settings.score
        self._min_score, self._sample = settings.score.min_score, settings.score
        self._share = settings.score.share or 1.0
        self._scorer = choose(SCORERS, settings.score.scorer, "score.scorer")
        super().__init__(own, settings, fingerprints)

    @classmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        return settings.score.stage if settings.score else None

    def make_family(self) -> Family:
        return self._scorer.family(self.name, self.own, self.settings.source_lang, self.settings.target_lang)

    def shapes_answers(self) -> dict[str, Any]:
        return super().shapes_answers() | {"scorer": [self._scorer.__name__, 1]}

    @cached_property
    def shaping(self) -> Values:
        return {"min_score": self._min_score} | self._sample.model_dump(
            include={"share", "seed"}, exclude_defaults=True
        )

    def fit_to_corpus(self, source_chars: Callable[[], int]) -> None:
        if self._sample.share is None and not (self.deployment.gpus_of(0) or self.own.server.url):
            self._share = _CPU_CHARS / max(source_chars(), _CPU_CHARS)

    @property
    def reads_first_replies(self) -> bool:
        """Servers take turns on the GPU, so only one that needs none of ours can."""
        may_stop = self.settings.max_flagged_share < 1 and _COLUMN.check not in self.settings.ignore_checks
        return may_stop and not self.deployment.gpus_of(0)

    def objection(self, answers: Mapping[Question, str]) -> str | None:
        wholes = {one: Score.model_validate_json(answer).of_whole for one, answer in answers.items()}
        # A lower `min_score` says that this model's scores are lower.
        least = LEAST_MEAN - max(_USUAL_LIMIT - self._min_score, 0)
        if len(wholes) < _SHOWN or highest_mean(list(wholes.values())) >= least:
            return None
        examples = (
            f"\n  source: {shortened(one.segment.text, _SHOWN_CHARS)!r}"
            f"\n  reply:  {shortened(one.draft or '', _SHOWN_CHARS)!r}\n  score:  {wholes[one]:.2f}\n"
            for one in sorted(wholes, key=wholes.__getitem__)[:_SHOWN]
        )
        return (
            f"the model does not seem to translate. Its first {len(wholes)} replies have a mean score of "
            f"{fmean(wholes.values()):.2f}, and a translator's have more than {least:.2f}. Check the model, prompt, "
            f"template and languages, or set max_flagged_share to 1 to go on. Three of them:\n{''.join(examples)}"
        )

    def worker(self, ask: Ask) -> Worker:
        return self._scorer(ask, self.settings.source_lang, self.settings.target_lang)

    def questions(self, row: Row) -> dict[Place, Question]:
        """About every candidate that no earlier stage has scored."""
        if not self._is_sampled(row):
            return {}
        return {
            (index, slot, at): Question(Segment(one.source.text, one.source.placeholders), one.expected_text)
            for index, text in enumerate(row.texts)
            for slot, own in enumerate(text.slots)
            for at, one in enumerate(own)
            if not one.is_scored and one.expected_text is not None
        }

    def apply(self, row: Row, answers: Answers) -> Row:
        candidates = ((place, row.texts[place[0]].slots[place[1]][place[2]]) for place in answers)
        return row.with_candidates({place: self._scored(one, answers[place].outcome) for place, one in candidates})

    def is_written(self, row: Row) -> bool:
        """The output has the row's lowest score. A low one holds only while the same texts are scored."""
        return self.name in row.standing and (row.standing[self.name] or self._passes(row.written[_COLUMN.name]))

    def apply_written(self, row: Row) -> Row:
        """Each note goes to the segment that it quotes, or else to one whose size gives the row its status."""
        lowest, written, found = row.written[_COLUMN.name], row.written[NOTES_COLUMN], dict[Place, Candidate]()
        for place in self.questions(row):
            one = row.texts[place[0]].slots[place[1]][place[2]]
            cleared = [(own, own.cleared("the score")) for own in one.findings]
            findings = tuple(new if any(note.startswith(str(new)) for note in written) else old for old, new in cleared)
            found[place] = one._replace(findings=findings, score=lowest, is_scored=True)
        low = [notes.parts(note, row.source.cells) for note in written if note.startswith(f"{_COLUMN.check}:")]
        free = sorted(found, key=lambda at: len(found[at].source.text), reverse=row.written[STATUS_COLUMN] != "ok")
        if lowest is not None:  # the limit may have changed
            low = [] if self._passes(lowest) else low or [(_COLUMN.check, f"the score is {lowest}", "")]
        for _, detail, column in low:
            quote = "".join(detail.split('"')[1:2])[:30]
            places = [at for at in free if column in ("", row.texts[at[0]].source.column)] or list(found)
            place = next((at for at in places if quote in f"{found[at].source.text} {found[at].text}"), places[0])
            free = [at for at in free if at != place]
            finding = self._finding(detail.partition(" (cleared by")[0], is_scored=lowest is not None)
            found[place] = found[place]._replace(findings=(*found[place].findings, finding))
        return row.with_candidates(found)

    def _finding(self, detail: str, is_scored: bool) -> Finding:
        own = Finding(_COLUMN.check, detail, Severity.DOUBT if is_scored else Severity.FLAG)
        return quality.muted([own], self.settings.ignore_checks)[0]

    def _is_sampled(self, row: Row) -> bool:
        """Its sample is independent of the judge's. A share that is worked out falls as the corpus grows."""
        is_kept = self._sample.share is None and row.written.get(_COLUMN.name) is not None
        return is_kept or is_sampled(row, self._share, f"{self.key} {self._sample.seed}")

    def _passes(self, score: float | None) -> bool:
        return score is not None and score >= self._min_score

    def columns(self, row: Row, translated: TranslatedRow) -> dict[str, float | None]:
        """The lowest of the row's, and 1 if no model has translated anything."""
        scores = [one.score for cell in translated.cells.values() for one in cell.selected if one.text is not None]
        known = [score for score in scores if score is not None]
        is_unknown = len(known) < len(scores) or translated.status in ("failed", "skipped") or not self._is_sampled(row)
        return {_COLUMN.name: None if is_unknown else min(known, default=1.0)}

    def _scored(self, candidate: Candidate, answer: Candidate | None) -> Candidate:
        if answer is None or candidate.text is None:
            return candidate._replace(is_scored=True, is_pending=True)
        score = Score.model_validate_json(answer.text) if answer.text else None
        if score and score.value >= self._min_score:
            findings = [
                one.cleared("the score") if quality.score_clears(one, score.value) else one
                for one in candidate.findings
            ]
        else:
            detail = score.weakness if score else f"not scored: {answer.findings[0].detail}"
            findings = [*candidate.findings, self._finding(detail, is_scored=score is not None)]
        return candidate._replace(findings=tuple(findings), score=score.value if score else None, is_scored=True)


class ExistingScores(DraftScores):
    """The score of the existing translation. What it doubts goes to the draft stage."""

    name, asset, title = "existing_score", "existing_scores", "scoring of the existing translation"

    @classmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        return super().section(settings) if settings.existing and settings.draft else None


class RefinedScores(DraftScores):
    """The same score for each refinement. One that has lost meaning loses to its draft."""

    name, asset, title = "refine_score", "refined_scores", "scoring of refinements"

    @classmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        return super().section(settings) if settings.refine else None

    def apply(self, row: Row, answers: Answers) -> Row:
        """The rows outside a sample are like its drafts, so the estimate for them must know what was mended."""
        row = super().apply(row, answers)
        slots = (row.texts[place[0]].slots[place[1]] for place in (answers if self._share < 1 else ()))
        if any(_is_doubted(own[0]) and not _is_doubted(select(own)) for own in slots):
            return row._replace(findings=(*row.findings, ("", Finding(MENDED, _COLUMN.check, Severity.NOTE))))
        return row


def highest_mean(scores: list[float]) -> float:
    """The upper end of the mean's 95% interval."""
    return fmean(scores) + 2 * pstdev(scores) / math.sqrt(len(scores))


def _is_doubted(candidate: Candidate) -> bool:
    return any(one.check == _COLUMN.check and one.severity for one in candidate.findings)
