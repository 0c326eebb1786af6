"""Makes candidates of replies. It has no state, so any process can do it."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from translation_pipeline import quality
from translation_pipeline.memory import Candidate
from translation_pipeline.quality import Finding, Hypothesis
from translation_pipeline.text.align.order import disorder


def attempt(reply: str, findings: Iterable[Finding], ignored: Container[str]) -> Candidate:
    """An ignored check asks for no repair."""
    found = quality.muted(findings, ignored)
    notes = tuple(one for one in found if not one.severity)
    return Candidate(reply, tuple(one for one in found if one.severity), notes=notes)


def checked(hypothesis: Hypothesis, draft: str | None) -> Candidate:
    """Without its wrapper, if it is better so."""
    whole = attempt(hypothesis.text, quality.review(hypothesis, draft), hypothesis.ignored)
    if whole.findings and (bare := quality.unwrap(hypothesis)):
        return whole.or_better(attempt(bare, quality.review(replace(hypothesis, text=bare), draft), hypothesis.ignored))
    return whole


def checked_pack(blocks: Sequence[Hypothesis], drafts: Sequence[str | None]) -> list[Candidate] | None:
    """None if they fit better in another order."""
    sources, replies = [one.segment.text for one in blocks], [one.text for one in blocks]
    if disorder(sources, replies, blocks[0].source_lang, blocks[0].target_lang):
        return None
    attempts = []
    for index, (block, draft) in enumerate(zip(blocks, drafts, strict=True)):
        beside = [(sources[at], replies[at]) for at in (index - 1, index + 1) if 0 <= at < len(blocks)]
        own, repeat = checked(block, draft), quality.repeated_neighbour(block, beside)
        attempts.append(attempt(own.reply, (*own.findings, repeat), block.ignored) if repeat else own)
    return attempts
