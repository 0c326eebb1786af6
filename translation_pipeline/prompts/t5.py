"""T5, which translates one sentence after a fixed prefix."""

from translation_pipeline import languages
from translation_pipeline.errors import SettingsError
from translation_pipeline.prompts.family import Family, Question

_TRAINED_PAIRS = {("en", "de"), ("en", "fr"), ("en", "ro")}


class T5(Family):
    segment_chars = 500
    single_sentences = True
    chats = False

    def prepare(self) -> None:
        source, target = languages.base(self.source_lang), languages.base(self.target_lang)
        if self.stage.model.startswith("google-t5/") and (source, target) not in _TRAINED_PAIRS:
            raise SettingsError(
                f"{self.name}.model: {self.stage.model} translates only English into German, French or Romanian, "
                f"not {self.source_name} into {self.target_name}. `translation-pipeline profiles` lists other models."
            )
        self._prefix = f"translate {languages.name(source)} to {languages.name(target)}: "

    def prompt(self, question: Question) -> str:
        return self._prefix + question.segment.text
