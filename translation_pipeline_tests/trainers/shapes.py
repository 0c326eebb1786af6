"""A row of each shape in which training data is published. Every sentence of it must reach the trainer."""

import json

from translation_pipeline_tests.project import sentences

SYSTEM, ASKED, ANSWER, AGAIN, LAST, THOUGHT, WORSE, DESCRIBED = sentences(8)
TOOL = {"name": "look", "description": DESCRIBED, "parameters": {"type": "object", "properties": {}}}
CALL = {"name": "look", "arguments": {"at": 1}}


def chat(*texts, roles=("user", "assistant"), keys=("role", "content")):
    return [dict(zip(keys, (roles[at % 2], text), strict=True)) for at, text in enumerate(texts)]


def answer(text):
    return chat(text, roles=["assistant"])


def sharegpt(*texts, roles=("human", "gpt")):
    return chat(*texts, roles=roles, keys=("from", "value"))


def with_call(**turn):
    calling = {"role": "assistant", "tool_calls": [{"type": "function", "function": CALL}], **turn}
    return [*chat(ASKED), calling, {"role": "tool", "content": "22"}, *answer(LAST)]


SHAPES = {
    "alpaca": {"instruction": ASKED, "input": AGAIN, "output": ANSWER},
    "alpaca with history": {"system": SYSTEM, "history": [[ASKED, ANSWER]], "instruction": AGAIN, "output": LAST},
    "system_prompt": {"system_prompt": SYSTEM, "question": ASKED, "response": ANSWER, "prompt_id": "a1"},
    "sharegpt": {"conversations": sharegpt(ASKED, ANSWER), "system_prompt": SYSTEM},
    "two systems": {"messages": [*chat(THOUGHT, roles=["system"]), *chat(ASKED, ANSWER)], "system": SYSTEM},
    "a system turn": {"messages": [*chat(SYSTEM, roles=["system"]), *chat(ASKED, ANSWER)], "prompt": ASKED},
    "other roles": {"dialog": chat(ASKED, ANSWER, AGAIN, LAST, roles=("Human", "Bard"))},
    "completion": {"prompt": chat(ASKED, ANSWER, AGAIN), "completion": answer(LAST)},
    "exchanges": {
        "conversation": [{"system": SYSTEM, "input": ASKED, "output": ANSWER}, {"input": AGAIN, "output": LAST}]
    },
    "text beside a call": {
        "messages": with_call(content=ANSWER, reasoning_content=THOUGHT),
        "tools": [{"type": "function", "function": TOOL}],
    },
    "text before a call": {
        "conversations": [
            *sharegpt(ASKED, ANSWER),
            *sharegpt(json.dumps(CALL), "22", roles=("function_call", "observation")),
            *sharegpt(LAST, roles=["gpt"]),
        ],
        "tools": json.dumps([TOOL]),
    },
    "parts": {
        "messages": chat(
            [{"type": "text", "text": ASKED}],
            [
                {"type": "thinking", "thinking": THOUGHT},
                {"type": "text", "text": ANSWER},
                {"type": "tool_use", "id": "c1", "name": "look", "input": {"at": 1}},
            ],
            [{"type": "tool_result", "tool_use_id": "c1", "content": "22"}],
            [{"type": "text", "text": LAST}],
        )
    },
    "kto": {"prompt": chat(ASKED), "completion": answer(ANSWER), "label": False},
    "kto of strings": {"prompt": ASKED, "completion": ANSWER, "label": True},
    "dpo": {"prompt": chat(ASKED), "chosen": answer(ANSWER), "rejected": answer(WORSE)},
    "dpo of strings": {"system": SYSTEM, "question": ASKED, "chosen": ANSWER, "rejected": WORSE},
    "ultrafeedback": {
        "prompt": ASKED,
        "chosen": chat(ASKED, ANSWER),
        "rejected": chat(ASKED, WORSE),
        "messages": chat(ASKED, ANSWER),
        "score_chosen": 8.0,
    },
    "whole chats as sides": {
        "chosen": chat(ASKED, ANSWER, AGAIN, LAST, roles=("Human", "Assistant")),
        "rejected": chat(ASKED, ANSWER, AGAIN, WORSE, roles=("Human", "Assistant")),
    },
}


def sentences_of(row):
    return [text for text in sentences(8) if text in json.dumps(row)]
