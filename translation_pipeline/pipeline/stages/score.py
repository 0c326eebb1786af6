"""A model that compares each translation with its source, and doubts those that have lost its meaning."""

from functools import cached_property
from typing import Any

from translation_pipeline import quality
from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.output import notes
from translation_pipeline.corpus.output.recipe import Values
from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN
from translation_pipeline.memory import Outcome
from translation_pipeline.pipeline.requests.worker import Ask, Worker
from translation_pipeline.pipeline.rows.assembly import TranslatedRow
from translation_pipeline.pipeline.rows.row import Place, Row
from translation_pipeline.pipeline.rows.select import Candidate
from translation_pipeline.pipeline.scorers import SCORERS, Score
from translation_pipeline.pipeline.stages.stage import Answers, Stage
from translation_pipeline.prompts import Family, Question
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.settings import Settings, StageSettings, choose
from translation_pipeline.text import Segment

_COLUMN = SCORE_COLUMNS["score"]


class DraftScores(Stage):
    """A score for the meaning of each first translation, in the translation memory."""

    name, asset, title = "score", "draft_scores", "scoring"
    key = "score"
    counted = ("ok", "failed")  # whether there is a score, not how high it is
    cost = 0.25

    def __init__(self, own: StageSettings, settings: Settings, fingerprints: Fingerprints) -> None:
        assert settings.score
        self._min_score = settings.score.min_score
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
        return {"min_score": self._min_score}

    def worker(self, ask: Ask) -> Worker:
        return self._scorer(ask, self.settings.source_lang, self.settings.target_lang)

    def questions(self, row: Row) -> dict[Place, Question]:
        """About every candidate that no earlier stage has scored."""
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

    def _passes(self, score: float | None) -> bool:
        return score is not None and score >= self._min_score

    def columns(self, row: Row, translated: TranslatedRow) -> dict[str, float | None]:
        """The lowest of the row's, and 1 if no model has translated anything."""
        scores = [one.score for cell in translated.cells.values() for one in cell.selected if one.text is not None]
        known = [score for score in scores if score is not None]
        is_unknown = len(known) < len(scores) or translated.status in ("failed", "skipped")
        return {_COLUMN.name: None if is_unknown else min(known, default=1.0)}

    def _scored(self, candidate: Candidate, answer: Outcome | None) -> Candidate:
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
