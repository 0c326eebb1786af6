"""No text, or nothing but punctuation and placeholders where the source has words."""

from translation_pipeline.quality.passage import Fault, Pair


def check(pair: Pair) -> Fault | None:
    if not pair.reply.text and pair.source.text:
        return Fault("the reply has no text", unusable=True)
    if any(map(str.isalnum, pair.reply.prose)) or not any(map(str.isalnum, pair.source.prose)):
        return None
    # "The [1]" and "[1] and [2]" may rightly lose their one small word.
    if pair.candidate.segment.placeholders and sum(map(str.isalnum, pair.source.prose)) <= 3:
        return None
    return Fault("the reply has no words", unusable=True)
