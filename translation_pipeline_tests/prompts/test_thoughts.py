import pytest

from translation_pipeline.prompts.thoughts import Thoughts

SOURCE, JAPANESE, THOUGHT = "The river froze over last winter.", "去年の冬、川は凍りました。", "Keep it polite."


def cleaned(reply, source=SOURCE, target="ja", is_finished=True):
    return Thoughts(source, "en", target).removed_from(reply, is_finished)


@pytest.mark.parametrize(
    "form",
    [
        "<|channel>thought\n{thought}<channel|>{answer}",
        "<|channel>thought\n<channel|>{answer}",
        "<seed:think>丁寧に。</seed:think>\n{answer}",
        "◁think▷{thought}◁/think▷{answer}",
        "[THINK]{thought}[/THINK]{answer}",
        "<|begin_of_thought|>{thought}<|end_of_thought|>\n<|begin_of_solution|>\n{answer}\n<|end_of_solution|>",
        "<|inner_prefix|>{thought}<|inner_suffix|>{answer}",
        "<unused94>Hmm.<unused95>{answer}",
        "⟦plan⟧{thought}⟦/plan⟧{answer}",
        '<<muse depth="2">>{thought}<</muse>>{answer}',
        "<メモ>{thought}</メモ><メモ>One more look at it.</メモ>{answer}",
        "<plan>" + "川の話なので、丁寧に訳します。" * 4 + "</plan>{answer}",
        "<plan>The user wants <b>polite</b> Japanese: 凍りました fits.</plan>{answer}",
        "{thought}</seed:think>{answer}",
        "{answer}\n<check>{thought}</check>",
        "{answer} /no_think",
        "{answer}/think",
        "/no_think\n{answer}",
        "{answer} /system_override",
    ],
)
@pytest.mark.parametrize("answer", [JAPANESE, f"「川」\n\n=====\n\n- [1]**{JAPANESE}**。"])
def test_a_block_or_a_switch_that_the_source_lacks_is_removed(form, answer):
    assert cleaned(form.format(thought=THOUGHT, answer=answer)) == answer


def test_a_thought_is_told_from_a_translation_in_its_own_script():
    german = "Der Fluss ist im letzten Winter zugefroren."

    assert cleaned(f"<plan>The user wants this in German, so be polite.</plan>{german}", target="de") == german
    assert cleaned(wrapped := f"<text>{german}</text> Fertig.", target="de") == wrapped


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        (SOURCE, f"<translation>{JAPANESE}</translation>\n注：直訳です。"),
        (SOURCE, f"<|im_start|>{JAPANESE}<|im_end|>次の質問"),
        (SOURCE, f"{JAPANESE}</s>次の質問"),
        (SOURCE, "<b>去年の冬</b>、<ruby>川<rt>かわ</rt></ruby>は凍りました。"),
        ("Artificial intelligence helps.", "<b>AI</b>が役立ちます。"),
        ("Ann Mary Lee sings.", "<name>Ann Mary Lee</name>が歌います。"),
        ("Press Start, then End.", "「Start」を押し、次に「End」を押します。"),
        ("Go from step 1 to step 2.", "(step 1) and so on to (step 2)へ進みます。"),
        ("Reason in `<think>` and `</think>`.", "`<think>`と`</think>`の中で推論します。"),
        ("[idea] Go home. [/idea] Done.", "[thought] 帰る。 [/thought] 完了。"),
        ("Add /no_think to the prompt.", "プロンプトに /no_think を加えます。"),
        ("It goes 5 kilometres an hour", "速さは5 km/hour"),
    ],
)
def test_what_may_belong_to_the_translation_stays(source, reply):
    assert cleaned(reply, source) == reply


def test_a_source_that_names_the_markers_keeps_them_and_loses_the_thought():
    source, answer = "Reason in `<think>` and `</think>`.", "`<think>`と`</think>`の中で推論します。"

    assert cleaned(f"<think>{THOUGHT}</think>{answer}", source) == answer


@pytest.mark.parametrize(("reply", "is_finished"), [("<think>凍った。</think>", True), ("◁think▷川は", False)])
def test_thoughts_alone_are_no_translation(reply, is_finished):
    assert cleaned(reply, is_finished=is_finished) == ""
