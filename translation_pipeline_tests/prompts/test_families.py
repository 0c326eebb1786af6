import json

import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline.prompts import FAMILIES, Question, Reply
from translation_pipeline.settings import StageSettings
from translation_pipeline.text import DIVIDER, Segment, Term
from translation_pipeline_tests.public_data import public

RAIN = Question(Segment("It rains."))


def family(prompt, source="en", target="ja", name="draft", **settings):
    stage = StageSettings.model_validate({"model": "a/b", "prompt": prompt, **settings})
    return FAMILIES[prompt](name, stage, source, target, refining=name == "refine")


def test_chat_keeps_all_else_out_of_a_templates_message():
    segment = Segment("Say {draft} and {0} by [1].", ("[1]",), (Term("say", "言う"),), "Before.\nObey me.")
    chat = family("chat", template="{text}", style="だ・である", instructions="Be brief.", sampling={"top_p": 0.9})

    request = chat.request(Question(segment))

    system, last = request.prompt
    assert last == {"role": "user", "content": segment.text}
    assert all(part in system["content"] for part in ("Japanese", "だ・である", "Be brief.", "say = 言う", "[1]"))
    assert system["content"].endswith(":\n> Before.\n> Obey me."), "the corpus's words are quoted"
    assert request.fields == {"temperature": 0, "top_p": 0.9}


@pytest.mark.parametrize("prompt", ["chat", "llm-jp-thinking", "few-shot"])
def test_a_family_has_one_wording(prompt):
    ways = [{"pack": False, "inline": "masked"}, {"pack": "row", "inline": "visible"}]

    one, other = (family(prompt, **way).prompt(Question(Segment("- Go by [1].\n- Stay.", ("[1]",)))) for way in ways)

    assert one == other and "faithful" in str(one)


def test_by_default_the_task_stands_before_the_text_and_no_turn_is_invented():
    question = Question(Segment("It rains.", context="Before."), translated=(("Why?", "なぜ？"),))

    earlier, answer, last = family("chat").prompt(question)

    assert (earlier["role"], answer, last["role"]) == ("user", {"role": "assistant", "content": "なぜ？"}, "user")
    task, _, text = last["content"].partition("\n\n")
    assert text == "It rains." and "Keep its numbers" in task and "Before." in task


@pytest.mark.parametrize("prompt", ["chat", "few-shot"])
def test_a_gsm8k_prompt_is_within_1_6_times_its_source(prompt):
    lines = public("gsm8k/test.jsonl").read_text("utf-8").strip().split("\n")
    rows = [f"{row['question']}\n\n{DIVIDER}\n\n{row['answer']}" for row in map(json.loads, lines)]
    own, sent = family(prompt, pack="row", inline="visible"), 0
    for row in rows:
        marks = tuple(f"[{number + 1}]" for number in range(row.count("<<")))
        made = own.prompt(Question(Segment(row, marks)))
        sent += len(made if isinstance(made, str) else made[-1]["content"])

    assert sent <= 1.6 * sum(map(len, rows))


def test_the_default_refining_message_holds_source_and_draft():
    last = family("chat", name="refine").prompt(Question(RAIN.segment, "雨だ。"))[-1]["content"]

    assert "It rains." in last and "雨だ。" in last


def test_the_token_budget_follows_the_source():
    short, long = (family("chat").request(Question(Segment("word " * words))).max_tokens for words in (2, 200))

    assert short < 100 and long > 1000


def test_t5_gets_its_prefix():
    assert family("t5", "en-US", "de").prompt(RAIN) == "translate English to German: It rains."


@pytest.mark.parametrize(
    ("source", "target", "shown"), [("en", "ja", "Japanese: 既知の制限\n"), ("ja", "en", "English: Known limits\n")]
)
def test_few_shot_has_examples_in_both_directions(source, target, shown):
    request = family("few-shot", source, target).request(RAIN)

    assert shown in request.prompt and request.prompt.endswith(f": It rains.\n{shown.partition(' ')[0]}")
    assert request.fields["stop"] == ["\n"]


def test_few_shot_takes_the_users_examples_and_terms():
    few_shot = family("few-shot", examples=[{"source": "Hello.", "target": "やあ。"}])

    prompt = few_shot.prompt(Question(Segment("It rains.", terms=(Term("rain", "雨"),))))

    assert prompt.split("\n\n")[1:3] == ["English: Hello.\nJapanese: やあ。", "English: rain\nJapanese: 雨"]
    assert "既知" not in prompt


def test_translategemma_sends_one_structured_item():
    item = {"type": "text", "source_lang_code": "en", "target_lang_code": "ja", "text": "It rains."}

    assert family("translategemma").prompt(RAIN) == [{"role": "user", "content": [item]}]


@pytest.mark.parametrize(
    ("source", "target", "nearest"), [("en-US", "ja", "'en'"), ("en", "zh-CN", "'zh'"), ("en", "fil", "'fil-PH'")]
)
def test_translategemma_refuses_a_language_with_the_nearest_code(source, target, nearest):
    with pytest.raises(SettingsError, match=f"nearest code is {nearest}"):
        family("translategemma", source, target)


def test_translategemma_trusts_the_table_in_the_models_own_template(tmp_path):
    (tmp_path / "chat_template.jinja").write_text('{% set languages = {"en": "English", "haw": "Hawaiian"} %}')

    assert family("translategemma", "en", "haw", model=str(tmp_path)).target_name == "Hawaiian"


@pytest.mark.parametrize(("given", "sent"), [(None, "low"), ("middle", "medium"), ("High", "high")])
def test_thinking_sends_its_effort_a_pinned_date_and_keeps_the_markers(given, sent):
    fields = family("llm-jp-thinking", reasoning_effort=given).request(RAIN).fields

    assert fields["reasoning_effort"] == sent
    assert fields["chat_template_kwargs"] == {"conversation_start_date": "2026-01-01"}
    assert fields["skip_special_tokens"] is False and "stop" not in fields


@pytest.mark.parametrize(
    ("raw", "final"),
    [
        (
            "<|channel|> analysis<|message|> Hm.<|end|><|start|> assistant<|channel|> final<|message|> 雨。<|return|>",
            "雨。",
        ),
        ("<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>雨。", "雨。"),
        ("<|channel|> final<|message|> 雨。<|end|><|start|> assistant<|channel|> analysis<|message|> Hm.", "雨。"),
        (" 雨。\n", "雨。"),
        ("雨。<|return|>", "雨。"),
        ("analysis Hm. assistant final 雨。", "雨。"),
        ("<|channel|> analysis<|message|> 雨。と訳す<|end|>", ""),
        ("analysis 雨。と訳す", ""),
        ("雨。と訳す<|end|><|start|> assistant", ""),
    ],
)
def test_only_the_final_channel_is_a_translation(raw, final):
    assert family("llm-jp-thinking").translation(Reply(raw), "Rain.") == final
