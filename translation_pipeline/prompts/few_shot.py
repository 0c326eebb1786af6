"""Base models, which follow no instructions but continue a list of translated pairs."""

from translation_pipeline import languages
from translation_pipeline.prompts.family import Family, Question, RowContext
from translation_pipeline.text import Segment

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
_LIST = (
    "## Before you leave\n\n- Close the windows.\n- Turn off [1].",
    "## 出かける前に\n\n- 窓を閉めてください。\n- [1]を切ってください。",
)
_BUILT_IN_PACK = {("en", "ja"): [_LIST], ("ja", "en"): [_LIST[::-1]]}
_BUILT_IN = {("en", "ja"): _ENGLISH_JAPANESE, ("ja", "en"): tuple((ja, en) for en, ja in _ENGLISH_JAPANESE)}


class FewShot(Family):
    segment_chars = 800
    takes = frozenset({"style", "instructions", "examples", "pack", "row_context"})
    takes_terms = True
    chats = False

    def prepare(self) -> None:
        pair = languages.base(self.source_lang), languages.base(self.target_lang)
        self._examples = [(one.source, one.target) for one in self.stage.examples] or list(_BUILT_IN.get(pair, ()))
        self._pack_examples = _BUILT_IN_PACK.get(pair, [])

    def prompt(self, question: Question) -> str:
        examples = self._examples[::-1] if question.again else self._examples
        examples = [*examples, *self._pack_examples] if "\n" in question.segment.text else examples
        pairs = [*examples, *((term.source, term.target) for term in question.segment.terms)]
        shown = [f"{self._opening(source)} {target}" for source, target in pairs]
        return "\n\n".join(
            [self._heading(question), *shown, *self._context(question), self._opening(question.segment.text)]
        )

    def own_stops(self, question: Question) -> list[str]:
        return [f"\n{self.source_name}:", f"\n{_CONTEXT}"] if "\n" in question.segment.text else [_STOP]

    def can_send(self, pack: Segment) -> bool:
        return not any(
            f"\n{start}" in pack.text for start in (f"{self.source_name}:", f"{self.target_name}:", _CONTEXT)
        )

    def _heading(self, question: Question) -> str:
        style = self.style(question)
        heading = f"{self.source_name} texts, each with its faithful {self.target_name} translation."
        return "\n".join(line for line in (heading, style and f"Style: {style}", self.stage.instructions) if line)

    def _context(self, question: Question) -> list[str]:
        """One line, so that nothing in it can pass for a pair."""
        row = question.row or RowContext()
        parts = [f"({role}) {prose}" for role, prose in row.earlier]
        parts += [f"({row.role})"] if row.role else []
        parts += question.segment.context.split()
        return [f"{_CONTEXT} {' '.join(parts)}"] if parts else []

    def _opening(self, source: str) -> str:
        return f"{self.source_name}: {source}\n{self.target_name}:"
