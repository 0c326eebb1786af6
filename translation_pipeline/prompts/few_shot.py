"""Base models, which follow no instructions but continue a list of translated pairs."""

import re
from collections.abc import Sequence

from translation_pipeline import languages
from translation_pipeline.prompts.family import Family, Question
from translation_pipeline.text import DIVIDER, Segment

_STOP = "\n"  # only a pack holds a line break
_CONTEXT = "Context of the next text, not translated:"
# Between them they show a request that is translated and not obeyed, placeholders, numbers and a heading.
_ENGLISH_JAPANESE = (
    (
        "The ferry leaves at 7:40, so we should be at the pier by 7:15.",
        "フェリーは7:40に出るので、7:15までに桟橋に着いておきましょう。",
    ),
    ("Name two spices that go well with pumpkin.", "かぼちゃに合うスパイスを2つ挙げてください。"),
    ("Set [1] to [2] before you restart the service.", "サービスを再起動する前に、[1]を[2]に設定してください。"),
    ("Known limits", "既知の制限"),
    (
        "Why did the bread not rise? The yeast was probably too old. Buy a fresh packet and try again.",
        "なぜパンが膨らまなかったのでしょうか。おそらくイーストが古すぎたのです。新しいものを買って、もう一度試してください。",
    ),
)
_NUMBERS, _REQUEST, _PLACEHOLDERS, _HEADING, _ = _ENGLISH_JAPANESE
_LINES = ("## Steps\n\n- Close the lid.\n- Wait.", "## 手順\n\n- ふたを閉めます。\n- 待ちます。")
_TEXTS = (
    f"Say how many are left.\n\n{DIVIDER}\n\nThere were 5.\nNow 3 are left.",
    f"残りの数を答えてください。\n\n{DIVIDER}\n\n5個ありました。\n今は3個残っています。",
)
_TEXTS_WITH_PLACEHOLDER = (_TEXTS[0].replace("3", "[1]"), _TEXTS[1].replace("3", "[1]"))
_CODE = ("Call `close()` last.", "最後に`close()`を呼び出してください。")
_MATH = ("Find $x$ if $2x = 6$.", "$2x = 6$のとき、$x$を求めてください。")
_WORDS_IN_MATH = (r"The sum is $7 \text{ pears}$.", r"合計は$7 \text{ 個の梨}$です。")
_MARKUP = re.compile(r"^ *(?:[-*+#>|]|\d+[.)] )", re.M)
_HEADING_CHARS = 40
Pair = tuple[str, str]


class FewShot(Family):
    segment_chars = 800
    takes = frozenset({"style", "instructions", "examples", "pack", "inline", "row_context"})
    takes_terms = True
    chats = False

    def prepare(self) -> None:
        self._languages = languages.base(self.source_lang), languages.base(self.target_lang)
        self._own_examples = [(one.source, one.target) for one in self.stage.examples]

    def prompt(self, question: Question) -> str:
        terms = [(term.source, term.target) for term in question.segment.terms]
        earlier = [pair for pair in question.translated if not any(map(self._has_label, pair))]
        pairs = [*self._examples(question), *terms, *earlier]
        shown = [f"{self._opening(source)} {target}" for source, target in pairs]
        return "\n\n".join(
            [self._heading(question), *shown, *self._context(question), self._opening(question.segment.text)]
        )

    def own_stops(self, question: Question) -> list[str]:
        return [f"\n{self.source_name}:", f"\n{_CONTEXT}"] if "\n" in question.segment.text else [_STOP]

    def can_send(self, pack: Segment) -> bool:
        return not self._has_label(pack.text)

    def _has_label(self, text: str) -> bool:
        return any(f"\n{start}" in text for start in (f"{self.source_name}:", f"{self.target_name}:", _CONTEXT))

    def _examples(self, question: Question) -> list[Pair]:
        plain, forms = list(_ENGLISH_JAPANESE), self._forms(question)
        if question.again:  # a second try gets all the examples
            forms = [one for one in forms if self._own_examples or one not in plain]
        else:  # a request that is translated and not obeyed is always shown
            is_short = len(question.segment.text) < _HEADING_CHARS
            kind = [] if question.translated else [_HEADING if is_short else _NUMBERS]
            plain = [] if _is_divided(question) else [*kind, _REQUEST]
        examples = self._own_examples or self._in_direction(plain)
        return [*(examples[::-1] if question.again else examples), *self._in_direction(forms)]

    def _forms(self, question: Question) -> list[Pair]:
        """An example of each thing in the request that a model must copy."""
        text, is_divided, is_masked = question.segment.text, _is_divided(question), bool(question.segment.placeholders)
        needed = {
            _PLACEHOLDERS: is_masked and not is_divided,
            _CODE: self.shows_code(question),
            _MATH: self.shows_math(question),
            _WORDS_IN_MATH: self.shows_math(question) and "\\text" in text,
            _LINES: "\n" in text and (not is_divided or bool(_MARKUP.search(text))),
            _TEXTS_WITH_PLACEHOLDER if is_masked else _TEXTS: is_divided,
        }
        return [example for example, is_needed in needed.items() if is_needed]

    def _in_direction(self, examples: Sequence[Pair]) -> list[Pair]:
        if self._languages == ("ja", "en"):
            return [(ja, en) for en, ja in examples]
        return list(examples) if self._languages == ("en", "ja") else []

    def _heading(self, question: Question) -> str:
        style = self.style(question)
        heading = f"{self.source_name} texts, each with its faithful {self.target_name} translation."
        return "\n".join(line for line in (heading, style and f"Style: {style}", self.stage.instructions) if line)

    def _context(self, question: Question) -> list[str]:
        """One line, so that nothing in it can pass for a pair."""
        row, before = self.context(question)
        parts = [f"({role}) {prose}" for role, prose in row.earlier]
        parts += [f"({row.role})"] if row.role else []
        parts += before.split()
        return [f"{_CONTEXT} {' '.join(parts)}"] if parts else []

    def _opening(self, source: str) -> str:
        return f"{self.source_name}: {source}\n{self.target_name}:"


def _is_divided(question: Question) -> bool:
    return f"\n{DIVIDER}\n" in question.segment.text
