import unicodedata

import pytest

from translation_pipeline.text import Assembled, Glossary, Term, segment_text
from translation_pipeline_tests.text.translators import options, reply, texts, translate

SOURCES = [
    "cat",
    "build",
    "build tool",
    "library",
    "box",
    "Go",
    "US",
    "C",
    "C++",
    "Node.js",
    "Pull Request",
    "東京",
    "it",
]
GLOSSARY = Glossary([Term(source, f"<{source}>") for source in SOURCES])
PETS = {"glossary": Glossary([Term("cat", "猫"), Term("Vite", "Vite"), Term("pipe", "甲|乙")]), "mask_terms": True}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A build tool can build", ["build tool", "build"]),
        ("Cats, a CAT and a cat's bowl", ["cat"]),
        ("concatenate the category of cat_food", []),
        ("libraries in boxes", ["library", "box"]),
        ("let us go", []),
        ("Go in the US", ["Go", "US"]),
        ("C++ on Node.js", ["C++", "Node.js"]),
        ("two pull requests", ["Pull Request"]),
        ("東京都のcatです", ["東京", "cat"]),
        ("its name", []),
        ("see `cat` at https://a.io/cat or [here](cat)", []),
    ],
)
def test_the_terms_that_occur_are_listed(text, expected):
    (only,) = segment_text(text, options(glossary=GLOSSARY)).segments
    assert [term.source for term in only.terms] == expected


def test_plurals_are_english_only():
    (only,) = segment_text("les cats", options(glossary=GLOSSARY, source_lang="fr")).segments
    assert only.terms == ()


def test_masked_terms_come_back_translated():
    assert texts("Vite feeds the **cats** daily.", **PETS) == ["[1] feeds the [2] daily."]
    assert reply("Vite feeds the **cats** daily.", "[1]は毎日[2]を養う。", **PETS).text == "Viteは毎日**猫**を養う。"


def test_a_text_of_terms_alone_needs_no_model():
    assert texts("| cat | pipe |\n|-|-|", **PETS) == []
    assert translate("| cat | pipe |\n|-|-|", **PETS) == Assembled("| 猫 | 甲\\|乙 |\n|-|-|")


def test_only_terms_that_occur_affect_a_segment():
    many = Glossary([Term("cat", "猫"), *(Term(f"cat {number}", "甲") for number in range(10_000))])
    (only,) = segment_text("A cat sat.", options(glossary=many)).segments
    assert only.terms == (Term("cat", "猫"),)


def test_the_digest_follows_the_content_and_not_the_order():
    cat, dog = Term("cat", "猫"), Term("dog", "犬")
    assert Glossary([cat, dog]).digest == Glossary([dog, cat]).digest != Glossary([cat, Term("dog", "狗")]).digest


@pytest.mark.parametrize("forms", [("NFD", "NFC"), ("NFC", "NFD")])
@pytest.mark.parametrize("term", ["Café Zoë", "ガイド", "한글"])
def test_a_term_matches_in_either_form_of_unicode(term, forms):
    listed, written = (unicodedata.normalize(form, term) for form in forms)
    [(where, _)] = Glossary([Term(listed, "甲")]).find(f"See {written} now")
    assert where == range(4, 4 + len(written))
