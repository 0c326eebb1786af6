"""Flags a row whose solution Math-Verify accepts in the source, but not in the translation.

    pip install math-verify

    verifier: math_verifier.py:verify

It reads GSM8K's rows, whose `answer` ends in `#### 18`, and chats in `messages` with the right `answer` beside them.
"""

import math_verify


def verify(source_row, translated_row):
    if is_right(source_row) and not is_right(translated_row):
        yield f"the translated solution no longer gives {truth(translated_row)}"


def is_right(row):
    solution = row["messages"][-1]["content"] if "messages" in row else row["answer"]
    return math_verify.verify(math_verify.parse(f"${truth(row)}$"), math_verify.parse(solution))


def truth(row):
    return str(row["answer"]).rpartition("####")[2].strip()
