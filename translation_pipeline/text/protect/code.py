"""Finds code that has no fence: programs, SQL, shell commands, figures and tool calls.

It goes line by line, since a classifier of file types cannot find code inside prose.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, groupby, pairwise

import yaml

from translation_pipeline.text.protect.code_lines import OPENS_SENTENCE, Line, classify, is_assignment, parse_python
from translation_pipeline.text.protect.stand_ins import Sign

LITERAL = "\ufffc"  # fills the parts of a text that are already marked as code or math

# These spare most prose the work of classifying its lines. A line of code is no sentence, and has one of the hints.
_SENTENCE_LINE = re.compile(rf"\n{OPENS_SENTENCE.pattern}.*+(?<![;{{\s])")
_HINT = re.compile(
    r"[;{][ \t]*+(?:$|\r|[}#/])|[(\[](?<=[\w?].)|=(?! ?[$<]*[\d.(])|=(?<=[-+*a-z].)|=(?<=[a-z] .)", re.MULTILINE
)
_START_HINT = re.compile(r"\n[ \t]*+(?:[a-z$^/.]|\([a-z+*/]|- [a-z_]+:|>>>|\#[a-z!]|<\?|[A-Z]{3}|Select|Dim|End )")
# A string or comment of several lines counts as one line.
_LINE = re.compile(
    r'''([ \t]*+)((?:[^\r\n"'/]++|"""(?s:.){0,5000}?"""|'{3}(?s:.){0,5000}?'{3}
        |(?<!\S)/\*(?:[^*/]|\*(?!/)|/(?!\*)){0,5000}+\*/|[^\r\n])++)''',
    re.VERBOSE,
)
_LONG_STRING = re.compile(r'(?s)""".*?"""|\'{3}.*?\'{3}')
FIGURE = re.compile(r"\[asy\](?:[^\[]++|\[(?!/?asy\]))*+\[/asy\]")  # Asymptote code, which mathematics problems hold
_PAGE = re.compile(
    r"""<(?<![^\r\n]<)(?: (?:!(?i:doctype[ ]html)>\s*+<)?(?=html\b|form\b|\w+:\w) | \?xml[^<>]*+>\s*+< )([\w:.-]++)""",
    re.VERBOSE,
)
_NOT_SHOWN = re.compile(r"<(script|style)\b[^<]*+(?:<(?!/?\1)[^<]*+)*+|<[^<>]*+>")
_SHOWN_SENTENCE = re.compile(r"(?<!\S)(?:[\w,'’]++ ){4}\w++[.!?]|。")
_MOST_WORDS_OF_A_SAMPLE = 50
_ELEMENT = re.compile(r"\s*+<[a-z!]")
_INDENTED_ELEMENT = re.compile(r"\n[ \t]++<\w[^<>]*+>[^<>\r\n]++</|<style>|<script>")
_MOST_UNCLOSED_PAGES = 20  # each costs a pass over the text
_HEADING = re.compile(r"# (?!Outputs?:)[A-Z]")
_OUTPUT = re.compile(r"(?:#+|//) ?Outputs?:?")
_BESIDE_CODE = (Line.FRAGMENT, Line.COMMENT)
_ARGUMENTS = r"""\((?:"[^"\r\n]*+"|'[^'\r\n]*+'|[^()"'\r\n]|\([^()\r\n]*+\))*+\)"""
_CALL = rf"""[A-Za-z_][\w.]*+(?=\(\w+=["'\[{{\w-]){_ARGUMENTS}"""
CALL_HINT = re.compile(r"\(\w+=")
# Calls with named arguments, within a sentence.
TOOL_CALLS = re.compile(rf"\[{_CALL}(?:, ?{_CALL}){{0,50}}\](?!\()|(?<![\w.\\])(?=\w{{3}}){_CALL}")
_FLOW_HINT = re.compile(r"^[ \t]*(?:return|assert|for|while|if|with|try|def|class)\b", re.MULTILINE)
_BLOCK_HINT = re.compile(r"^[ \t]*+(?:for|while|if|with|try)\b.*:\r?\n[ \t]", re.MULTILINE)
_KEY = r"[a-z_][\w.-]*+:(?![^ \r\n])"
_KEY_HINT = re.compile(rf"^[ \t]*+(?:- )?{_KEY}.*\n[ \t]*+(?:- |{_KEY})", re.MULTILINE)
_YAML_LINE = re.compile(rf"(?:- )?{_KEY}")
_YAML_SIGN = re.compile(r"""\w[_/]\w|[a-z][A-Z]|: (?:true|false|null|[\[{"'|>]|\w+[-.]\w\S*$)""", re.MULTILINE)
_LONGEST_PARSED = 100_000


@dataclass(slots=True)
class _SourceLine:
    start: int
    stop: int
    indent: int
    kind: Line
    follows_blank: bool
    text: str


def sample_pages(text: str) -> Iterator[range]:
    """HTML pages, forms and XML that show no sentence and few words. Others are documents to translate."""
    position = unclosed = 0
    while unclosed < _MOST_UNCLOSED_PAGES and (found := _PAGE.search(text, position)):
        closer = f"</{found[1]}>"
        if (end := text.find(closer, found.end())) < 0:
            position, unclosed = found.end(), unclosed + 1
            continue
        position = end + len(closer)
        shown = _NOT_SHOWN.sub("\n", text[found.start() : position])
        if len(shown.split()) <= _MOST_WORDS_OF_A_SAMPLE and not _SHOWN_SENTENCE.search(shown):
            yield range(found.start(), position)


def may_be_code(text: str, sent: Iterable[str]) -> bool:
    """Whether some of what is sent is as likely code as prose. `text` has stand-ins for the code that was found."""
    if Sign.BLOCK in text:
        kinds = ((classify(line), any(sign in line for sign in "=;({←")) for line in sent)
        return any(kind in (Line.CODE, Line.COMMENT) or (kind is Line.FRAGMENT and syntax) for kind, syntax in kinds)
    is_markup = _ELEMENT.match(text) and text.rstrip().endswith(">") and _INDENTED_ELEMENT.search(text)
    return bool(is_markup) and 0 < sum(len(line.split()) for line in sent) <= _MOST_WORDS_OF_A_SAMPLE


def programs(text: str) -> Iterator[range]:
    """Each run of lines around a line that can only be code."""
    if _parses(text):
        yield range(len(text) - len(text.lstrip()), len(text.rstrip()))
        return
    doubtful = _SENTENCE_LINE.sub("", "\n" + text)
    has_block = _BLOCK_HINT.search(text)
    if not (has_block or _HINT.search(doubtful) or _START_HINT.search(doubtful)):
        return
    lines = list(_lines(text))
    if has_block:
        _mark_parsed_paragraphs(text, lines)
    for line in _yaml(text, lines) if _KEY_HINT.search(text) else ():
        line.kind = Line.CODE
    if lines and all(line.kind is Line.FRAGMENT and is_assignment(line.text) for line in lines):
        yield range(lines[0].start, lines[-1].stop)
        return
    has_prose = any(line.kind is Line.SENTENCE and not line.indent for line in lines)
    _reconsider_comments(lines, has_prose)
    free = 0
    for index, line in enumerate(lines):
        if line.kind is Line.CODE and index >= free:
            first, last = _first(lines, index, free), _last(lines, index)
            if not has_prose and last > index and all(each.kind in _BESIDE_CODE for each in lines[free:first]):
                first = free
            if first < last or not line.text.isalpha():  # `SELECT` alone is a word
                yield range(lines[first].start, lines[last].stop)
            free = last + 1


def _parses(text: str) -> bool:
    """Whether all of it is a Python program, or the body of one. Prose may parse too, but has no flow of control."""
    is_short = len(text) < _LONGEST_PARSED and ("\n" in text.strip() or text.startswith(("  ", "\t")))
    if not (is_short and _FLOW_HINT.search(text)) or LITERAL in text:
        return False
    is_body = text.lstrip("\r\n")[0] in " \t"
    statements = parse_python(f"if 1:\n{text}" if is_body else text) or []
    statements = statements[0].body if is_body and statements and isinstance(statements[0], ast.If) else statements
    return any(isinstance(one, ast.Return | ast.Assert) or _has_block(one) for one in statements)


def _mark_parsed_paragraphs(text: str, lines: list[_SourceLine]) -> None:
    starts = [index for index, line in enumerate(lines) if line.follows_blank or not index]
    for first, stop in pairwise([*starts, len(lines)]):
        paragraph = text[text.rfind("\n", 0, lines[first].start) + 1 : lines[stop - 1].stop]
        if _BLOCK_HINT.search(paragraph) and _parses(paragraph):
            for line in lines[first:stop]:
                line.kind = Line.CODE


def _yaml(text: str, lines: list[_SourceLine]) -> Iterator[_SourceLine]:
    """The lines of each mapping. Notes such as `pros: cheap and fast` parse too, but are flat and have no names."""
    for _, run in groupby(lines, lambda line: bool(line.indent or _YAML_LINE.match(line.text) or line.text[0] == "-")):
        own = list(dropwhile(lambda line: not re.match(_KEY, line.text), run))
        block = text[text.rfind("\n", 0, own[0].start) + 1 : own[-1].stop] if len(own) > 1 else ""
        if not _KEY_HINT.search(block) or len(block) > _LONGEST_PARSED // 10 or LITERAL in block or own[0].indent > 3:
            continue
        try:
            starts = sum(isinstance(one, yaml.MappingStartEvent) for one in yaml.parse(block, yaml.SafeLoader))
        except (yaml.YAMLError, ValueError):
            continue
        wordy = sum(line.text.lstrip("- ").count(" ") > 2 and '"' not in line.text for line in own)
        keys = {line.text.partition(":")[0] for line in own if line.text.count(" ") == 1}
        is_terse = len(keys) == len(own) > 2 and not all(line.text[-1].isdigit() for line in own)
        if 2 * wordy <= len(own) and (starts > 1 or is_terse or _YAML_SIGN.search(block)):
            yield from own


def _has_block(statement: ast.stmt) -> bool:
    """Its body begins on a line of its own, unlike that of `if possible: yes`."""
    body = getattr(statement, "body", None)
    is_below = bool(body and body[0].lineno > statement.lineno)
    return is_below or isinstance(statement, ast.For | ast.While | ast.FunctionDef)


def _reconsider_comments(lines: list[_SourceLine], has_prose: bool) -> None:
    """`# Usage` above prose is a heading. What `# Output:` introduces belongs to the program."""
    is_output = False
    for line, following in pairwise(lines):
        is_output = (is_output or bool(_OUTPUT.fullmatch(line.text))) and not following.follows_blank
        is_above_prose = following.kind in (Line.SENTENCE, Line.PHRASE) or (has_prose and following.follows_blank)
        if is_output and following.kind is not Line.CODE and not following.text.endswith("."):
            line.kind = following.kind = Line.COMMENT
        elif is_above_prose and not line.indent and _HEADING.match(line.text):
            line.kind = Line.SENTENCE


def _lines(text: str) -> Iterator[_SourceLine]:
    position = 0
    for found in _LINE.finditer(text):
        if line := found[2].strip():
            if line[0] == line[-1] == LITERAL or line[0] == Sign.TURN:
                kind = Line.SENTENCE
            elif line.startswith(('"""', "'''", "/*")):
                kind = Line.COMMENT
            else:
                kind = classify(_LONG_STRING.sub('""', line).partition("\n")[0].rstrip())
            follows_blank = text.count("\n", position, found.start()) > 1
            position = found.start(2) + len(found[2].rstrip())
            yield _SourceLine(found.start(2), position, len(found[1].expandtabs(4)), kind, follows_blank, line)


def _first(lines: list[_SourceLine], index: int, free: int) -> int:
    while index > free and (previous := lines[index - 1]).kind in _BESIDE_CODE:
        if lines[index].follows_blank and not (previous.kind is Line.FRAGMENT and " = " in previous.text):
            break
        index -= 1
    return index


def _last(lines: list[_SourceLine], index: int) -> int:
    """Code goes on up to a sentence. A doubtful line belongs to it if it touches code, or if more code follows."""
    last, margin = index, lines[index].indent
    for following in range(index + 1, len(lines)):
        line = lines[following]
        is_inside = line.indent > margin
        if not is_inside and (line.kind is Line.SENTENCE or (line.kind is Line.PHRASE and line.follows_blank)):
            break
        touches = last == following - 1 and not line.follows_blank
        if line.kind is Line.CODE or (touches and (is_inside or line.kind in _BESIDE_CODE)):
            last, margin = following, min(margin, line.indent)
        elif last == following - 1 and line.kind is not Line.SENTENCE and (is_inside or _stands_alone(line)):
            last = following
        elif is_inside and line.kind is Line.SENTENCE and line.follows_blank:
            break
    return last


def _stands_alone(line: _SourceLine) -> bool:
    """Whether it is code after a blank line too. `import taxes rose` is not."""
    is_words = " " in line.text and line.text.replace(" ", "").isalpha()
    return line.kind is Line.COMMENT or (line.kind is Line.FRAGMENT and not is_words)
