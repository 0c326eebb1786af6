"""Vectors that fit the pseudo-Japanese: equal for a text and its pseudo translation, and unrelated for other words."""

import re
import zlib
from itertools import pairwise

if __package__:
    from .pseudo_japanese import translate
else:
    from pseudo_japanese import translate

_SIZE = 256


def embed(text):
    vector = [0.0] * _SIZE
    for pair in pairwise("^" + re.sub(r"です。|\W", "", translate(text)) + "$"):
        seed = zlib.crc32("".join(pair).encode())
        vector[seed % _SIZE] += 1 if seed // _SIZE % 2 else -1.01  # uneven, so that two pairs never cancel out
    return vector
