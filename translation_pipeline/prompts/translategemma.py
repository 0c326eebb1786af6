"""TranslateGemma, whose one message carries the language codes as fields."""

import difflib
import re

from translation_pipeline import languages
from translation_pipeline.errors import SettingsError
from translation_pipeline.prompts.exchange import Message
from translation_pipeline.prompts.family import Family, Question

# Used when the model's own template is not at hand. That has further regional codes.
_LANGUAGES = """
    aa ab af ak am an ar as az ba be bg bm bn bo br bs ca ce co cs cv cy da de dv dz ee el en eo es et eu fa ff fi fo fr
    fy ga gd gl gn gu gv ha he hi hr ht hu hy ia id ie ig ii ik io is it iu ja jv ka ki kk kl km kn ko ks ku kw ky la lb
    lg ln lo lt lu lv mg mi mk ml mn mr ms mt my nb nd ne nl nn no nr nv ny oc om or os pa pl ps pt qu rm rn ro ru rw sa
    sc sd se sg si sk sl sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts tt ug uk ur uz ve vi vo wa wo xh yi
    yo za zh zu ar-EG de-AT de-CH en-AU en-CA en-GB es-ES es-MX fil-PH fr-CA pt-BR pt-PT sr-Latn zh-Hans zh-Hant zh-TW
"""
_TABLE_ENTRY = re.compile(r"""["']([a-z]{2,3}(?:-\w+)*)["']\s*:\s*["'][A-Z]""")
_END_OF_TEXT, _END_OF_TURN = 1, 106


class TranslateGemma(Family):
    # Prompt and reply share about 2,000 tokens, and a Japanese character can take one.
    segment_chars = 700
    takes = frozenset({"chat_template", "pack", "inline"})
    vllm_flags = ("--chat-template-content-format", "openai")
    chat_route_since = (0, 26)

    def prepare(self) -> None:
        known = self._own_table() or _LANGUAGES.split()
        for key, code in (("source_lang", self.source_lang), ("target_lang", self.target_lang)):
            if code not in known:
                kin = [other for other in known if languages.base(other) == languages.base(code)]
                nearest = min(kin, key=len) if kin else difflib.get_close_matches(code, known, 1, cutoff=0)[0]
                raise SettingsError(f"{key}: TranslateGemma does not know {code!r}; its nearest code is {nearest!r}.")
        self.fields = {"stop_token_ids": [_END_OF_TEXT, _END_OF_TURN]} | self.fields

    def prompt(self, question: Question) -> list[Message]:
        item = {
            "type": "text",
            "source_lang_code": self.source_lang,
            "target_lang_code": self.target_lang,
            "text": question.segment.text,
        }
        return [{"role": "user", "content": [item]}]

    def _own_table(self) -> list[str]:
        template = self.stage.chat_template or (self.stage.weights and self.stage.weights / "chat_template.jinja")
        return _TABLE_ENTRY.findall(template.read_text("utf-8")) if template and template.is_file() else []
