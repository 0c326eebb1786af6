"""Compares the vectors of a multilingual embedding model: of whole texts, and of their sentences in both directions.

`benchmarks/limits.py` chooses the limits, for LaBSE.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from translation_pipeline.pipeline.scorers.scorer import Score, Scorer
from translation_pipeline.prompts import Embedding
from translation_pipeline.quality.pair import latin_words
from translation_pipeline.text.segment.sentences import fit, sentence_starts
from translation_pipeline.units import shortened

_CLAUSE_MARGIN = 0.05  # among many clauses, one matches by chance
_WINDOW = 700  # in units of `_size`; about the 256 tokens that LaBSE reads
_QUOTED_CHARS = 160
_DENSE = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_WORDS = regex.compile(rf"([{_DENSE}]++)|([^\P{{L}}{_DENSE}]++)")
# Also inside a quotation, which `sentence_starts` keeps whole, and after an opening such as 訳：
_WIDE_END = regex.compile(r"[。！？：]++[」』）]*+(?![とっ])")
_AFTER_QUOTATION = regex.compile(r"(?<=[」』）])[とっ]")  # the sentence goes on, as in 「はい。」と言った
_CLAUSE_END = regex.compile(r"[,;:—–]\s|[、，；]|(?<=\p{Hiragana}[てで]|[っいしん][てで])(?=\p{Han})")

Vectors = dict[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Limits:
    """For cosines. A short text has a freer translation and a less certain vector, so its limit is lower."""

    whole: float = 0.65
    sentence: float = 0.53
    mutual_bonus: float = 0.1  # two sentences that are each other's best match are more often a free translation
    least_gain: float = 0.03  # from joining a sentence to its neighbour

    def whole_score(self, cosine: float, text: str) -> float:
        return _scaled(cosine, np.interp(_size(text), (12, 40, 100), (0.1, self.whole - 0.1, self.whole)))

    def sentence_score(self, cosine: float, text: str) -> float:
        return _scaled(cosine, np.interp(_size(text), (6, 15, 60), (0, self.sentence - 0.05, self.sentence)))


@dataclass(frozen=True)
class _Side:
    text: str
    sentences: list[str]
    windows: list[str]
    complaint: str  # about one of its sentences

    @classmethod
    def of(cls, text: str, language: str, complaint: str) -> "_Side":
        starts = {*sentence_starts(text, language), *(found.end() for found in _WIDE_END.finditer(text))}
        bounds = sorted({0, *(at for at in starts if not _AFTER_QUOTATION.match(text, at)), len(text)})
        sentences = [text[start:end].strip() for start, end in pairwise(bounds) if _size(text[start:end])]
        windows = [text[part.start : part.stop].strip() for part in fit(text, bounds, _WINDOW, _size)]
        return cls(text, sentences, windows, complaint)

    def vector(self, vectors: Vectors) -> NDArray[np.float32]:
        total = np.sum([vectors[window] * _size(window) for window in self.windows], axis=0)
        return np.asarray(total / np.linalg.norm(total))

    def clauses(self, indices: Iterable[int]) -> list[str]:
        split = (_CLAUSE_END.split(self.sentences[index]) for index in indices)
        return [clause.strip() for own in split if len(own) > 1 for clause in own if _size(clause)]

    def with_neighbours(self, index: int) -> Iterator[tuple[str, str]]:
        """Each neighbour of a sentence, and the two joined."""
        for other in (index - 1, index + 1):
            if 0 <= other < len(self.sentences):
                first = min(index, other)
                yield self.sentences[other], " ".join(self.sentences[first : first + 2])


class Similarity(Scorer):
    family = Embedding
    limits = Limits()

    async def score(self, source: str, translation: str, urgent: bool) -> Score:
        one = _Side.of(source, self.source_lang, 'the translation lacks "{}"')
        other = _Side.of(translation, self.target_lang, 'the source does not say "{}"')
        if not (one.sentences and other.sentences):  # only digits and signs, which the rules compare
            return Score(value=float(not one.sentences), weakness="the translation has no words")
        vectors: Vectors = {}
        await self._embed([*one.windows, *one.sentences, *other.windows, *other.sentences], vectors, urgent)
        whole = self.limits.whole_score(float(one.vector(vectors) @ other.vector(vectors)), source)
        found = Score(value=whole, weakness="the translation says something else")
        if whole < 0.5 and max(len(one.sentences), len(other.sentences)) == 1:
            return Score(value=round(whole, 3), weakness=found.weakness)
        sentences = [score for pair in ((one, other), (other, one)) for score in await self._sentences(*pair, vectors)]
        lowest = min([found, *sentences], key=lambda score: score.value)
        # Where most sentences are doubted, naming one of them would mislead.
        is_unrelated = whole < 0.5 and sum(score.value < 0.5 for score in sentences) * 2 > len(sentences)
        weakest = min(sentences, key=lambda score: score.value, default=found)
        return Score(
            value=round(lowest.value, 3),
            weakness=(found if is_unrelated else weakest if weakest.value < 0.5 else lowest).weakness,
            whole=round(whole, 3),
        )

    async def _sentences(self, side: _Side, other: _Side, vectors: Vectors) -> list[Score]:
        """How well each sentence of one side is matched on the other. A single one is its side's whole text."""
        if len(side.sentences) == 1:
            return []
        ours, theirs = (np.stack([vectors[sentence] for sentence in one.sentences]) for one in (side, other))
        cosines, limits = ours @ theirs.T, self.limits
        is_mutual = cosines.argmax(axis=0)[cosines.argmax(axis=1)] == np.arange(len(ours))
        values = list(map(limits.sentence_score, cosines.max(axis=1) + limits.mutual_bonus * is_mutual, side.sentences))
        weak = [index for index, value in enumerate(values) if value < 0.5]
        await self._embed((joined for index in weak for _, joined in side.with_neighbours(index)), vectors, True)
        for index in weak:
            # It was merged with a neighbour, or split off, if the two together match better than the neighbour alone.
            for neighbour, joined in side.with_neighbours(index):
                match = theirs[(theirs @ vectors[neighbour]).argmax()]
                if match @ vectors[joined] > match @ vectors[neighbour] + limits.least_gain:
                    values[index] = max(values[index], limits.sentence_score(float(match @ vectors[joined]), joined))
        # A short sentence that became a clause of a long one changes that one's vector too little to show.
        clauses = {index: other.clauses(np.argsort(cosines[index])[-2:]) for index in weak if values[index] < 0.5}
        await self._embed((clause for own in clauses.values() for clause in own), vectors, True)
        for index, own in clauses.items():
            sentence = side.sentences[index]
            cosine = max((float(vectors[clause] @ vectors[sentence]) for clause in own), default=0)
            values[index] = max(values[index], limits.sentence_score(cosine - _CLAUSE_MARGIN, sentence))
        quoted = (shortened(sentence, _QUOTED_CHARS) for sentence in side.sentences)
        return [Score(value=v, weakness=side.complaint.format(one)) for v, one in zip(values, quoted, strict=True)]

    async def _embed(self, texts: Iterable[str], vectors: Vectors, urgent: bool) -> None:
        if missing := [text for text in dict.fromkeys(texts) if text not in vectors]:
            reply = await self.ask(Embedding.request_vectors(missing), urgent)
            assert reply.vectors is not None
            vectors.update(zip(missing, reply.vectors, strict=True))


@lru_cache(4096)
def _size(text: str) -> int:
    """Letters, of which a Japanese, Chinese or Korean one says as much as two."""
    if text.isascii():
        return len("".join(latin_words(text)))
    return sum(len(dense) * 2 + len(other) for dense, other in _WORDS.findall(text))


def _scaled(cosine: float, limit: float) -> float:
    """From 0 to 1, with 0.5 at the limit."""
    return float(np.interp(cosine, (limit - 0.5, limit, 1), (0, 0.5, 1)))
