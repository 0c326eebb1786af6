"""The code and the addresses of a text, which its translation should repeat."""

import re

from markdown_it import MarkdownIt

from translation_pipeline.text.protect.protected import ADDRESS

_HINT = re.compile(r"`|~~~|\]\(|[.:][/a-z]")
_ADDRESS = re.compile(ADDRESS, re.VERBOSE)


def lost_parts(source: str, translation: str) -> list[str]:
    if not _HINT.search(source):
        return []
    kept = _parts(translation)
    return [part for part in _parts(source) if part not in kept and part not in translation]


def _parts(text: str) -> list[str]:
    tokens = [token for block in MarkdownIt().parse(text) for token in (block, *(block.children or ()))]
    code = [token.content.strip() for token in tokens if token.type in ("fence", "code_inline")]
    links = [str(target) for token in tokens if (target := token.attrGet("href") or token.attrGet("src"))]
    return list(dict.fromkeys([*code, *links, *_ADDRESS.findall(text)]))
