"""A model's reasoning or control tokens, leaked into the reply."""

import re

from translation_pipeline.finding import Check, Finding, Severity
from translation_pipeline.quality.lexicon.cues import MAY_BECOME_TRANSLATING
from translation_pipeline.quality.pair import Pair

CHECK = Check("reasoning", "The reply holds the model's reasoning.")
THOUGHT_TAGS = "think|thinking|thought|reasoning|analysis|scratchpad"
# By shape: a bar inside the brackets, as in <|im_end|> and <EOD|LLM-jp>, or a name that says "end".
END_TOKEN = (
    r"<[|｜][^<>\n]{1,40}[|｜]>|<\|[!-;=?-~]{1,40}>|<[A-Za-z_]{2,20}\|[A-Za-z_-]{0,20}>|\[\|\w{1,40}\|\]|</s>"
    r"|[<\[]/?(?:[A-Za-z]{1,12}[_:])?(?i:eo[stdmg]|end(?:_?of_?[a-z]{1,12}|_[a-z]{1,12})?|pad)(?:_TOKEN)?[>\]]"
)
_CONTROL_TOKEN = re.compile(
    rf"{END_TOKEN}|</?(?:{THOUGHT_TAGS})>|\[/?(?:INST|THINK)\]|<</?SYS>>"
    r"|<(?:s|bos|unk|start_of_turn|extra_id_\d+|unused\d+)>|assistantfinal|/no_think"
)
# The first group speaks of the task itself. The second could be a translation, but only into English.
_PLANNING = re.compile(
    r"\b(?:(?:we|i) (?:need|have|should|must|will|am asked)(?: to)?|let(?:'s| me| us)|need to|i'll|to me to)"
    r" (?:first |just |now )?translate\b"
    r"|\buser (?:wants|asks|is asking|asked|requests)\b[^.\n]{0,60}translat"
    r"|ユーザー?[はが][^。\n]{0,60}訳|翻訳する必要があ|と訳す(?:べき|のが)"
    r"|(?:ich|wir) (?:muss|müssen|soll)[^.\n]{0,60}übersetzen"
)
_MUSING = re.compile(
    r"(?:analysis|thinking|thought|reasoning)(?: process)?(?::|\n| ?we )"
    r"|(?:okay|ok|alright|hmm),? (?:so|let|the user|i )"
    r"|the user (?:wants|asks|is asking|says|has)|we need to |let me think|first, i need"
)
CHANNEL_NAME = re.compile(r"(?:final|analysis|commentary)(?! ?[a-z])")  # what is left without its markers
_THOUGHT_LABEL = re.compile(r"\W{0,3}(?:思考(?:過程|プロセス)?|考え方|推論|thinking|reasoning|überlegung)\W{0,2}[:：]")


def check(pair: Pair) -> Finding | None:
    source, reply = pair.source, pair.reply
    if any(token.lower() not in source.lowered for token in set(_CONTROL_TOKEN.findall(reply.text))):
        return CHECK.finding("a control token or a reasoning block", Severity.FAIL)
    if (name := CHANNEL_NAME.match(reply.text)) and reply.language != "en" and name[0] not in source.lowered:
        return CHECK.finding("the name of a channel", Severity.FAIL)
    is_planning = pair.ratio > 1.2 and _PLANNING.search(reply.lowered)
    is_musing = reply.language != "en" and _MUSING.match(reply.lowered) and reply.lowered[:12] not in source.lowered
    is_labelled = _THOUGHT_LABEL.match(reply.lowered) and pair.adds_line and ":" not in source.text[:40]
    if (is_planning and not MAY_BECOME_TRANSLATING.search(source.lowered)) or is_musing or is_labelled:
        return CHECK.finding("the model reasons about its task", Severity.FAIL)
    return None
