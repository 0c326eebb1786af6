import pytest

from benchmarks.language_bound import BOUND, PROMPTS, marked
from translation_pipeline.quality import Severity, language_bound


@pytest.mark.parametrize(
    "prompt",
    [
        'Fix the grammar: "She don\'t like pears."',
        'Which word rhymes with "cat"?',
        'How many letters are in the word "lighthouse"?',
        "How many r's does strawberry have?",
        "Describe a harbour. Use only lowercase letters.",
        "Describe a harbour, and reply in French.",
        "Translate this into Spanish: good morning",
        "Describe a harbour in under 50 words.",
        'Write three paragraphs. The second paragraph must start with "Boats".',
        "Put this in the passive voice: Ann rang the bell.",
        "Explain this code. Your entire response must be in capital letters.",
    ],
)
def test_a_task_that_translation_breaks_is_flagged(prompt):
    finding = language_bound(prompt, "en-US", "ja")
    assert (finding.check, finding.severity) == ("language_bound", Severity.DOUBT)


@pytest.mark.parametrize(
    "prompt",
    [
        "Write a letter to a friend.",
        "What is the capital of Peru?",
        "How can a shop capitalize on the holidays?",
        "Explain the role of butter in French cuisine.",
        "Describe a harbour, and reply in Japanese.",
        "Mia types at about 40 words per minute. How long does an hour's dictation take?",
        "Write a function that converts a string to uppercase.",
        "She went to a grammar school and lost her voice.",
        "",
    ],
)
def test_other_tasks_are_not(prompt):
    assert language_bound(prompt, "en", "ja") is None


@pytest.mark.parametrize("name", [name for name in PROMPTS if "other labels" not in name])
def test_the_documented_figures_hold_on_held_out_prompts(name):
    results = marked(name, held_out=True)
    share = sum(results) / len(results)
    assert share >= 0.85 if name == BOUND else share <= 0.02
