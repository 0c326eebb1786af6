"""Notices when different sources get one and the same reply."""

from collections import OrderedDict

from translation_pipeline.prompts import Question
from translation_pipeline.quality.rows.repeat import letters, overlap, trigrams

_REPLIES_REMEMBERED = 8000
_SUSPICIOUS_COUNTS = (3, 6, 12, 24)
_UNLIKE_SOURCES = 6
_LONG_CHARS = 30  # shorter sources, such as the many ways to say thanks, rightly share a translation
_MOST_OVERLAP = 0.15


class RepeatedReplies:
    def __init__(self) -> None:
        self._questions: OrderedDict[str, list[Question]] = OrderedDict()  # by reply; their sources' letters differ

    def add(self, question: Question, reply: str) -> bool:
        """Whether the reply has now come often enough to be looked into."""
        questions = self._questions.setdefault(reply, [])
        self._questions.move_to_end(reply)
        if len(self._questions) > _REPLIES_REMEMBERED:
            self._questions.popitem(last=False)
        if len(questions) == _SUSPICIOUS_COUNTS[-1] or (questions and _letters(question) in map(_letters, questions)):
            return False
        questions.append(question)
        return len(questions) in _SUSPICIOUS_COUNTS

    def long_questions(self, reply: str) -> list[Question]:
        return [one for one in self._questions.get(reply, ()) if len(_letters(one)) >= _LONG_CHARS]


def _letters(question: Question) -> str:
    return letters(question.segment.text)


def has_unlike_sources(questions: list[Question]) -> bool:
    """Paraphrases share a translation too, but also many of their letters."""
    chosen: list[str] = []
    for question in questions:
        if all(are_unlike(question.segment.text, other) for other in chosen):
            chosen.append(question.segment.text)
    return len(chosen) >= _UNLIKE_SOURCES


def are_unlike(one: str, other: str) -> bool:
    return overlap(trigrams(one), trigrams(other)) < _MOST_OVERLAP
