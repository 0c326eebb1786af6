"""Tells a line of a program from a line of prose. Python's parser judges the statements that many languages share."""

import ast
import keyword
import re
import warnings
from enum import Enum, auto
from itertools import groupby

from translation_pipeline.text.segment.sentences import ends_sentence


class Line(Enum):
    CODE = auto()  # never prose
    FRAGMENT = auto()  # code if it stands beside code, such as `end` or `total = 0`
    COMMENT = auto()
    PHRASE = auto()  # prose, unless code surrounds it
    SENTENCE = auto()


_LONGEST = 2000
OPENS_SENTENCE = re.compile(r"(?!Select|Insert|Update|Delete|Create|Dim)[A-Z][a-z]*+,? [a-z]++,? [\w$]++(?! =)[, ]")
_DECLARES = """var let const val int long short float double char bool boolean void string auto unsigned signed byte
    public private protected static final abstract virtual override extern typedef struct enum interface class
    function func fn fun def sub using namespace package module import export require use"""
_CONTROLS = """new this self null nil true false throw throws catch switch case default do done then end fi esac elsif
    elseif unless until foreach of extends implements instanceof typeof mut echo puts print printf begin goto"""
_KEYWORDS = frozenset([*keyword.kwlist, *_DECLARES.split(), *_CONTROLS.split()])

_STRING = re.compile(r"""\"(?:[^"\\]|\\.)*+"|(?<![^\W_bfru])'(?:[^'\\]|\\.)*+'(?!\w)|`[^`]*+`|[“‘][^“”‘’"']*+[”’"']""")
_TRAILING_COMMENT = re.compile(r"(?<=[\s;])(?:\#(?![\da-fA-F]{3,8}\b)|//|/\*|--\s).*")
_COMMENT = re.compile(r"\#(?!\#)|//|/\*|\*/|--\s|'[A-Za-z][^']*$")
_MARKDOWN = re.compile(r"(?:[-+•>]|\#{2,}|\d+[.)]|\(?[A-Za-z]\))\s|\*+\s?[^\s{=]*+(?!\s*[{=])|:::|\||!?\[[^\]]*\][(:]")
_WORD_RUN = re.compile(r"(?<![^\s(])[^\W\d_]++(?:['’][a-z]++)?(?: [^\W\d_]++(?:['’][a-z]++)?)++(?![^\s,.;:!?)])")
_ENGLISH = re.compile(r"(?<!\S)(?:[Tt]he|an|are|was|your?|that|will|can|should|we|to|which)(?= [A-Za-z])")
_NAME = r"[A-Za-z_$][\w$]*+"
_SYNTAX = re.compile(r"\w\((?!s\))|[=\[{}$]|::|->|\+\+|--|<<|\w_\w|\w\.[A-Za-z]{2}|[a-z][A-Z]")
_BEFORE_SEMICOLON = re.compile(
    r"[A-Za-z]\d*\((?!s\))|=|[a-z]\[|::|\+\+|<<|\w_\w|\$[a-z]|^(?:import|package|using(?: \w+)?) [\w.*]+;"
)
_NOT_A_STATEMENT = re.compile(r"&\#?\w+;|\\[A-Za-z]|\$;|^[A-Z][a-z]+: ")
_STATEMENT = re.compile(
    rf"""\#[ ]?include[ ]*[<"] | \#(?:define|ifn?def|pragma|import)[ ]\S | \#!/ | <\?(?:php|=)
      | (?:async[ ])?(?:def|function\*?|func|fn|fun|[Ss]ub)[ ]+[\w.?!]*+[ ]?(?:<[^<>]*>)?\((?:.*\)|$)
      | (?:export[ ])?(?:const|let|var|val)[ ](?:mut[ ])?(?:{_NAME}|[\[{{].*?[\]}}])[ ]*(?::[^=]+)?=[^.]*(?:\.\S[^.]*)*$
      | (?:public|private|protected|static|void|int|bool|double|float|char)\b[\w<>\[\],*& ]*+\(.*\)$
      | (?:public[ ]|abstract[ ]|static[ ])+(?:class|interface|enum)[ ]\w+
      | import[ ].*(?:from[ ])?""$ | require(?:_relative)?[ ]""$ | (?:puts|echo|print)[ ](?:-\w[ ])?(?:""|\$)
      | (?:if|for|while|switch|foreach)[ ]?\(.*[=<>;].*\)$ | (?:if|for|while)[ ].*;[ ]?(?:then|do)\b
      | {_NAME}(?:\.{_NAME})++(?:\(.*\)$|(?<=[A-Za-z]{{3}})[ ]?=[^=]) | {_NAME}[ ]<-[ ]\S
      | .*[ ]do[ ]\|[\w, ]+\|$ | Dim[ ]\w+(?:\(\w*\))?[ ]As[ ]\w+
      | (?:End|END)[ ]?(?i:sub|if|function|for|while|module)$ | \w+[ ]←[ ]\S*[\d\[]
      | [$%@]?[A-Za-z_][\w.]*+[ ]?=[ ]?(?:[\[{{][ ]?(?:[\[{{"]|\d+,)|[(\[]$) | [a-z_][\w.]*+[ ]?\($
      | [\w.\#:\[\]=*>, -]++\{{[ ]*[\w-]+:[^{{}}]+;[ ]*\}}$ | \^\S*[\[\\]\S*\$$ | /\S*[\[\\{{+*]\S*/[gim]*$""",
    re.VERBOSE,
)
_SQL = re.compile(
    r"""SELECT\b(?:.*\bFROM[ ]\S|$) | (?:INSERT|REPLACE)[ ]INTO[ ]\S | UPDATE[ ]\S+(?:[ ]SET[ ]|$) | DELETE[ ]FROM[ ]\S
      | (?:CREATE|ALTER|DROP|TRUNCATE)[ ](?:OR[ ]REPLACE[ ]|UNIQUE[ ])?
        (?:TABLE|DATABASE|INDEX|VIEW|PROCEDURE|FUNCTION|TRIGGER|SCHEMA)[ ]\S
      | WITH[ ]\w+[ ]AS[ ]?\( | SELECT[ ](?-i:.*[a-z*(])""",
    re.VERBOSE | re.IGNORECASE,
)
_SQL_CLAUSE = re.compile(
    r"""(?:FROM|WHERE|(?:GROUP|ORDER)[ ]BY|HAVING|LIMIT|OFFSET|(?:(?:INNER|LEFT|RIGHT|FULL|CROSS|OUTER)[ ])*JOIN
        |ON|AND|OR|SET|VALUES|UNION|AS|BEGIN|END|ADD|DECLARE|RETURNS?|CASE|WHEN|ELSE|SELECT)\b(?!:)""",
    re.VERBOSE,
)
_SHELL = re.compile(
    r"""(?:\$[ ]|>>>[ ]|sudo[ ])[a-z./][\w./-]*+(?![^ (])
      | (?:pip3?|npm|npx|yarn|pnpm|git|docker|kubectl|apt|apt-get|yum|dnf|brew|conda|cargo|mvn|gradle|systemctl
          |curl|wget|ssh|scp|chmod|chown|mkdir|rm|cp|mv|cd|ls|grep|sed|awk|gcc|javac|ffmpeg|rsync)
        [ ](?:\S++$ | (?:\S++[ ]){0,3}?\S*[-/.=@~*"]
          | (?:(?:un)?install|add|remove|update|upgrade|run|start|build|push|pull|commit|clone|checkout|get|create)[ ])
      | (?:python3?|node|java|ruby|php|bash|sh|go[ ]run|cat|touch|source|find)[ ](?:\S*[./]\w|[.~/])
      | [a-z][\w.-]*+(?:[ ][\w./~*"-]++){0,2}?[ ]--?[A-Za-z][\w-]*+(?![^ =]) | export[ ][A-Z_]+= | \./\w""",
    re.VERBOSE,
)
_LISP = re.compile(
    r"""\((?:def(?:ine|un|n|var|param\w+|macro|struct|class)?|set[qf!]|let\*?|lambda)[ ]
        (?:[(\[]|[\w*?!-]++(?:[ ]?[(\['"\d]|$))
      | \((?:[a-z][\w?!>/.-]*+[?!]?|[-+*/<>=]=?)(?:[ ][\w#':.?*-]++)?[ ](?:'?[(\[]|"").*\)$
      | \([+*/][ ][\w.]++(?:[ ][\w.]++)++\)$""",
    re.VERBOSE,
)
_INFIX = re.compile(r"[\w)] ?[+*/=^] [\w(]|[\w)] - [\w(]|,[ ]|^\((?:see|or|and|also|like|from|in|as|aka|cf)\b")
_ASSIGNMENT = re.compile(r"""[a-z_$@"][\w.$\[\]", ]*?(?:[-+*/%|&:]?=|<-)(?!=)""")
_MATH_FUNCTION = re.compile(r"(?<![\w.])(?:sqrt|(?:arc)?(?:sin|cos|tan)|log\d*|ln|exp|gcd|lcm)\(")
_BLOCK_HEAD = re.compile(r"(?:async |el(?=if ))?(?=(?:def|class|for|while|if|with) )")


def classify(line: str) -> Line:
    """Takes a line with no space at its ends."""
    if len(line) > _LONGEST or (OPENS_SENTENCE.match(line) and line[-1] not in ";{"):
        return Line.SENTENCE
    bare = _STRING.sub('""', line)
    if _COMMENT.match(line):
        return Line.CODE if _STATEMENT.match(line) or (line[0] == "#" and line[-1] == "{") else Line.COMMENT
    bare = _TRAILING_COMMENT.sub("", bare).rstrip()
    if not _MARKDOWN.match(bare) and bare[-1] not in ".?。":
        if _is_lisp(bare) or _is_sql(bare) or (_SHELL.match(bare) and not _ENGLISH.search(bare) and bare[-1] != ":"):
            return Line.CODE
        if not _has_phrase(bare) and (kind := _statement(bare)):
            return kind
    elif bare.endswith(" .") and _SHELL.match(bare):
        return Line.CODE
    is_long = bare.count(" ") >= 4 and _has_phrase(bare)
    is_capitalised = bare[0].isupper() and (ends_sentence(bare, colon=True) or not _SYNTAX.search(bare))
    return Line.SENTENCE if is_long or is_capitalised or _MARKDOWN.match(bare) else Line.PHRASE


def is_assignment(line: str) -> bool:
    return bool(_ASSIGNMENT.match(line)) and line.islower() and _python(line) is not None


def parse_python(source: str) -> list[ast.stmt] | None:
    """None if it is no Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _is_lisp(bare: str) -> bool:
    """A remark in brackets has no brackets within it, and a formula has its operators between its terms."""
    return bool(_LISP.match(bare)) and not (_ENGLISH.search(bare) or _INFIX.search(bare))


def _is_sql(bare: str) -> bool:
    """In capitals it needs a name in lower case or a sign. In lower case it needs a sign."""
    if not _SQL.match(bare) or _ENGLISH.search(bare):
        return False
    has_sign = bare[-1] == ";" or bool(re.search(r"[*=_]|\w ?\($|\w\((?!s\))", bare))
    if bare[:4].isupper():
        return has_sign or bare == "SELECT" or not bare.isupper()
    return has_sign and (bare[0].islower() or "*" in bare or "=" in bare)


def _has_phrase(bare: str) -> bool:
    """Three words in a row that are not keywords. Code has two at most: a type and a name."""
    for run in _WORD_RUN.findall(bare):
        if any(not is_keyword and len(list(words)) > 2 for is_keyword, words in groupby(run.split(), _is_keyword)):
            return True
    return bool(_ENGLISH.search(bare)) or (" of " in bare and "for" not in bare)


def _is_keyword(word: str) -> bool:
    return word in _KEYWORDS or word in ("Dim", "As") or (word.isupper() and len(word) > 1)


def _statement(bare: str) -> Line | None:
    first = re.split(r"\W", bare, maxsplit=1)[0]
    if _STATEMENT.match(bare) or (bare[-1] == "{" and bare[0] != "\\"):
        return Line.CODE
    if bare.rstrip("} ").endswith(";") and _BEFORE_SEMICOLON.search(bare) and not _NOT_A_STATEMENT.search(bare):
        return Line.CODE if re.search(r"[A-Za-z]{2}", bare) else Line.FRAGMENT
    if kind := _python(bare):
        return kind
    is_capitalised = bare[0].isupper() and not first.isupper()
    is_fragment = (
        (first in _KEYWORDS and bare not in ("or", "and"))
        or bare[0] in ")]}"
        or _SQL_CLAUSE.match(bare)
        or not any(map(str.isalpha, bare))
        or (_SYNTAX.search(bare) and not is_capitalised and bare[0] not in "<\\")
        or (bare[-1] in ";," and not is_capitalised)
        or re.fullmatch(r"@[\w.]+|\?>|(?!or|and)[a-z]+", bare)
    )
    return Line.FRAGMENT if is_fragment else None


def _python(bare: str) -> Line | None:
    if not bare.isascii() or "\\" in bare:
        return None
    head = _BLOCK_HEAD.match(bare)
    source = bare[head.end() :] + " pass" * (bare[-1] == ":") if head else bare
    if not (statements := parse_python(source)):
        return Line.CODE if _ASSIGNMENT.match(bare) and bare[-1] in "[(" else None
    match statement := statements[0]:
        case ast.FunctionDef() | ast.ClassDef() | ast.Import() | ast.ImportFrom() | ast.AugAssign():
            return Line.CODE
        case ast.For() | ast.While() | ast.If() | ast.With():
            return Line.CODE if _SYNTAX.search(bare) else Line.FRAGMENT
        case ast.Assign() | ast.Return() | ast.Expr(ast.Call() | ast.List() | ast.ListComp() | ast.Subscript()):
            return Line.CODE if _is_not_arithmetic(statement, bare) else Line.FRAGMENT if "=" in bare else None
    return None


def _is_not_arithmetic(statement: ast.stmt, bare: str) -> bool:
    """`area = width * height`, `P(heads) = 0.5` and `Paris (France)` are prose, though Python can parse them."""
    if re.search(r"\w\w\((?!s\))|[a-z]\[|\w\w_[A-Za-z]{2}|\.[a-z]{2,}\(", _MATH_FUNCTION.sub("(", bare)):
        return not bare[0].isupper() or not re.match(r"[A-Za-z]+(?: \(|\([A-Za-z ]+\)$)", bare)
    is_literal = isinstance(statement, ast.Assign) and re.search(r'= ?(?:[\[{"]|lambda |True$|False$|None$)', bare)
    return bool(is_literal) and (not bare[0].isupper() or "[" in bare)
