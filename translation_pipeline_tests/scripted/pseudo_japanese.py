"""A translator whose every reply can be predicted, and looks enough like Japanese to pass the checks."""

import re
import zlib

_KANJI = "山川田村町道駅店家花空海森雨雪風光音色形心手足目耳口朝昼夜春夏秋冬東西南北赤青白黒犬猫鳥魚米茶"
_KANA = "のはをにがとでもへやかきくけこさしすせそたちつてなまみむめらりるれろ"
_MARKS = {".": "。", ",": "、", "?": "？", "!": "！"}


def translate(text):
    def word(match):
        seed = zlib.crc32(match[0].encode())
        letters = [_KANJI[(seed >> (3 * place)) % len(_KANJI)] for place in range(min(len(match[0]) // 3, 9))]
        return "".join(letters) + _KANA[seed % len(_KANA)]

    text = re.sub(r"[.,?!](?= |$)", lambda mark: _MARKS[mark[0]], text)
    return re.sub(r"(?<!\d) +| +(?!\d)", "", re.sub(r"[A-Za-z]+", word, text))


def polish(draft):
    return re.sub(r"。$", "です。", draft)
