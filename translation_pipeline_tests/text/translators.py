"""Stand-ins for a model, and an independent reading of Markdown's structure."""

import re

from markdown_it import MarkdownIt
from mdit_py_plugins.front_matter import front_matter_plugin

from translation_pipeline.text import Pack, SegmentOptions, segment_text
from translation_pipeline_tests.public_data import public

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SITE_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(front_matter_plugin)


def options(**changes):
    return SegmentOptions(**{"source_lang": "en", "target_lang": "ja", "format": "markdown", "budget": 1000, **changes})


def texts(source, **changes):
    return [each.text for each in segment_text(source, options(**changes)).segments]


def shout(text):
    return text.upper()


def katakana(text):
    """Changes every word, and drops the spaces beside words as Japanese does."""
    changed = re.sub(
        r"X\d+X|([A-Za-z])", lambda found: chr(0x30A2 + ord(found[1]) % 32) if found[1] else found[0], text
    )
    return re.sub(r"(?<=[ァ-ン]) | (?=[ァ-ン])", "", changed)


def translate(source, translator=shout, **changes):
    document = segment_text(source, options(**changes))
    return document.assemble([translator(each.text) for each in document.segments])


def reply(source, *replies, **changes):
    return segment_text(source, options(**changes)).assemble(replies)


def structure(text, parser=PARSER):
    """Everything but the words and the soft line breaks."""
    return list(_walk(parser.parse(text)))


def _walk(tokens):
    for token in tokens:
        if token.type in ("fence", "code_block", "code_inline"):
            yield token.type, token.info, token.content
        elif token.type in ("html_block", "html_inline"):
            yield token.type, re.findall(r"</?[A-Za-z][\w-]*[^<>]*>", re.sub(r'alt="[^"]*"', "", token.content))
        elif token.type not in ("text", "text_special", "softbreak"):
            yield token.type, token.tag, token.attrs
        yield from _walk(token.children or [])


def commonmark_examples():
    specification = public("commonmark/spec.txt").read_text(encoding="utf-8")
    examples = re.findall(r"^`{32} example\n(.*?)^\.\n", specification, re.DOTALL | re.MULTILINE)
    return [example.replace("→", "\t") for example in examples]


def reassemble(source, **changes):
    """Assembles with every segment changed, and changes it back, so that no shortcut for an unchanged text applies."""
    assembled = translate(source, lambda text: re.sub(r"(?<![\d\[])([^\W\d_X])", r"\1ǂ", text, count=1), **changes)
    return assembled.text.replace("ǂ", "")


def runs_of(document, budget):
    return list(document.blocks().runs(budget))


def pack_of(document, run):
    return Pack(document.blocks()[run.start : run.stop])
