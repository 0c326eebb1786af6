"""Takes a model's thoughts out of its reply. Each model has its own markers, so they are known by their shape."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import regex

from translation_pipeline import languages, quality
from translation_pipeline.text import Segment

# A name in any brackets: <seed:think>, <|channel>, <channel|>, ◁/think▷, [THINK], <|end_of_thought|>.
_MARKER = regex.compile(
    r"(?P<bracket>[<\p{Ps}\p{Pi}\p{So}■-◿])(?P=bracket)?[|｜/]{0,2}(?P<name>\p{L}[\w:.▁ -]{0,40}?)"
    r"(?: \w+=\"[^\"\n]*\")*+[|｜/]?(?P<close>[>\p{Pe}\p{Pf}\p{So}■-◿])(?P=close)?"
)
_WORD = regex.compile(r"\p{L}+")
_LATIN_WORD = regex.compile(r"\p{Latin}+")
_BEGINS, _ENDS = {"begin", "start", "prefix"}, {"end", "suffix"}
_MAY_CLOSE = re.compile(r"<[|｜/]{0,2}[^\W\d]|/[|｜]?[^\W\d]|[Ee](?i:nd)|[Ss](?i:uffix)")  # for speed
_THINKING = regex.compile(r"(?i)think|thought|reason")
_CHANNEL = regex.compile(r"(?:thought|thinking)\s")  # as Gemma 4 names it, after the marker
_SWITCH = regex.compile(r" ?(?<![\p{Latin}\d/<\p{Ps}\p{S}])/[a-z_]{0,12}think[a-z_]*", regex.I)
_COMMAND_AT_END = regex.compile(r"(?<=[.!?。！？\n] ?)/[a-z_]{2,30}\Z")
_LONGEST_TRANSLATION, _FOREIGN_WORDS = 2, 3  # times the source's size; words that make a phrase


class _Block(NamedTuple):
    start: int
    stop: int
    inside: str
    is_named: bool  # its marker, or the word that touches it, says that it is a thought


@dataclass(frozen=True)
class Thoughts:
    source: str
    source_lang: str
    target_lang: str

    def removed_from(self, reply: str, is_finished: bool = True) -> str:
        """Empty if the reply is nothing but thoughts."""
        reply = reply.strip()
        if (not is_finished or _MAY_CLOSE.search(reply)) and _MARKER.search(reply):
            reply = self._without_blocks(reply, is_finished)
        if "/" in reply:  # the switches of thinking, and other commands of a chat template
            for pattern in (_SWITCH, _COMMAND_AT_END):
                reply = pattern.sub(lambda found: found[0] * (found[0].strip() in self.source), reply).strip()
        return reply

    def _without_blocks(self, reply: str, is_finished: bool) -> str:
        if not (blocks := _blocks(reply, is_finished)):
            return reply
        # The source's own blocks come back, maybe with their names translated. Thoughts come before them.
        extra = blocks[: max(len(blocks) - len(_blocks(self.source, True)), 0)]
        thoughts = [one for one in extra if self._is_thought(one)]
        if not thoughts:
            return reply
        starts, stops = [0, *(one.stop for one in thoughts)], [*(one.start for one in thoughts), len(reply)]
        rest = "".join(reply[start:stop] for start, stop in zip(starts, stops, strict=True)).strip()
        if not (rest or thoughts[0].is_named):
            return reply  # the checks say what is wrong with it
        # A model that marks its thoughts often marks its answer too.
        answer = next((one for one in extra if reply[one.start : one.stop] == rest), None)
        return answer.inside.strip() if answer else rest

    def _is_thought(self, block: _Block) -> bool:
        """Markers may also stand around the translation or a part of it, which must not be lost."""
        inside = block.inside.strip()
        if block.is_named or not inside:
            return True
        usual = languages.size(self.source, self.source_lang)
        if languages.size(inside, self.target_lang) > _LONGEST_TRANSLATION * usual + 20:
            return True
        known = set(_WORD.findall(self.source.casefold()))
        foreign = [word for word in _LATIN_WORD.findall(inside.casefold()) if word not in known]
        if len(foreign) < (1 if block.start == 0 and inside[-1] in ".!?" else _FOREIGN_WORDS):
            return False
        if languages.script(self.target_lang) != "Latn":
            return 2 * sum(map(len, foreign)) > sum(map(len, _WORD.findall(inside)))
        as_reply = quality.Hypothesis(Segment(self.source), inside, self.source_lang, self.target_lang)
        return any(finding.check in ("wrong_language", "reasoning") for finding in quality.review(as_reply))


def _blocks(text: str, is_finished: bool) -> list[_Block]:
    """The outermost, in order. A template may have opened the first, and a reply that is cut off leaves it open."""
    blocks, opened = list[_Block](), dict[tuple[str, ...], regex.Match[str]]()
    for marker in _MARKER.finditer(text):
        words = _WORD.findall(marker["name"].lower())
        kind = (marker["bracket"], *(word for word in words if word not in {*_BEGINS, *_ENDS, "of"}))
        says_end = "/" in marker[0][:4] or bool(_ENDS.intersection(words))
        opener = opened.get(kind) if kind[1:] else None
        # In <|channel> … <channel|> only the difference says so. Brackets of prose, as in (step 1), need more.
        if opener and (says_end or (marker[0] != opener[0] and marker["bracket"] == "<" and "=" not in marker[0])):
            start, inside = opener.start(), text[opener.end() : marker.start()]
            is_named = _is_named(text, opener)
        elif not opener and says_end and _THINKING.search(marker[0]):
            start, inside, is_named = 0, text[: marker.start()], True
        else:
            opened.setdefault(kind, marker)
            continue
        while blocks and blocks[-1].start >= start:
            blocks.pop()
        if not blocks or blocks[-1].stop <= start:
            blocks.append(_Block(start, marker.end(), inside, is_named))
        opened.pop(kind, None)
    first = next(iter(opened.values()), None)
    if not is_finished and first and first.start() == 0 and _is_named(text, first):
        return [_Block(0, len(text), text, True)]
    return blocks


def _is_named(text: str, opener: regex.Match[str]) -> bool:
    return bool(_THINKING.search(opener[0]) or _CHANNEL.match(text, opener.end()))
