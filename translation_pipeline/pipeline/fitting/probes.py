"""Finds the family that a model really translates with, by a few short requests."""

from collections.abc import Sequence
from dataclasses import replace

from translation_pipeline import languages, quality
from translation_pipeline.errors import RefusedError, ServerError
from translation_pipeline.prompts import Family, Question, Reply, Request
from translation_pipeline.prompts.channels import ChannelFinder
from translation_pipeline.serving.hooks import Send
from translation_pipeline.text import Segment

# A statement, a question and an order: a model that only continues or obeys gets at most one right.
_ENGLISH = (
    "The museum closes at 6 on weekdays.",
    "Why is the train late this morning?",
    "Write a short letter to your neighbour.",
)
# Signs of a model that does not take the prompt. One that wraps or formats its translation badly does take it.
_TELLING = {"answer", "echo", "length", "loop", "numbers", "wrong_language"}
_SOURCE_CHARS, _MOST_TOKENS, _ENOUGH = 80, 96, 2


def is_translation(family: Family, request: Request, reply: Reply | RefusedError) -> bool:
    if isinstance(reply, RefusedError) or not (segment := request.segment):
        return isinstance(reply, Reply)  # a judge's request has no one source
    text, source, target = family.translation(reply, segment.text), family.source_lang, family.target_lang
    candidate = quality.Hypothesis(segment, text, source, target, reply.finished, family.placeholder)
    candidate = replace(candidate, text=quality.unwrap(candidate) or text)
    return not any(finding.unusable or finding.check in _TELLING for finding in quality.review(candidate))


async def best_family(families: Sequence[Family], seen: Sequence[Segment], send: Send) -> Family:
    """The first that translates most probes. `seen` are the corpus's own, for a source that is not English."""
    best, most = families[0], -1
    is_english = languages.base(best.source_lang) == "en"
    beginnings = (one.readable().strip().partition("\n")[0][:_SOURCE_CHARS] for one in seen)
    probes = [Segment(text) for text in (_ENGLISH if is_english else list(dict.fromkeys(beginnings))[: len(_ENGLISH)])]
    for family in families:
        passed = await _passed(family, probes, send)
        if passed >= min(_ENOUGH, len(probes)):
            return family
        if passed > most:
            best, most = family, passed
    return best


async def _passed(family: Family, probes: Sequence[Segment], send: Send) -> int:
    """It stops as soon as the outcome is known. A family that the server refuses comes after all others."""

    async def ask(request: Request, _: bool) -> Reply:
        return await send(request)

    finder, passed, failed = ChannelFinder(ask), 0, 0
    for probe in probes:
        request = family.request(Question(probe))
        reasoning = family.token_budget(probe) - Family.token_budget(family, probe)
        try:
            reply = await finder.ask(replace(request, max_tokens=_MOST_TOKENS + reasoning), True)
        except RefusedError:
            return passed or -1
        except ServerError:
            if family.chats:
                raise
            return -1  # the server has only the chat route
        is_good = is_translation(family, request, reply)
        passed, failed = passed + is_good, failed + (not is_good)
        if _ENOUGH in (passed, failed):
            break
    return passed
