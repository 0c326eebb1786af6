import pytest

from translation_pipeline.corpus.glossary_file import read_glossary
from translation_pipeline.errors import SettingsError


def read(tmp_path, content, name="terms.csv"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_glossary(path, "en", "ja")


@pytest.mark.parametrize(
    "content",
    [
        "cat,猫\nVite,\n",
        "cat,猫\nVite",
        "\ufeffsource,target\r\ncat,猫\r\nVite,Vite\r\n",
        "Term;Translation;Note\ncat;猫;a pet, small, furry\nVite;;\n",
        "JA\tEN\n猫\tcat\n\tVite\n",
        "id,German,Japanese,English\n1,Katze,猫,cat\n2,,,Vite\n",
        "日本語,英語\n猫,cat\n,Vite\n",
        "Target term (ja-JP),Source term (en_US)\n猫,cat\n,Vite\n",
        "Our glossary,,\n,,\nsource,target,\n\n cat , 猫 ,\n,,\nVite,,\ncat,猫,\n",
        "Our glossary\n\ncat,猫\nVite,\n",
        "Our glossary,\n,\ncat,猫\nVite,\n",
        'sep=;\n"cat" ; "猫"\n"Vite";""\n',
        ",1,cat,猫\n,2,Vite,\n",
    ],
)
def test_spreadsheet_forms_give_the_same_terms(tmp_path, content):
    assert read(tmp_path, content) == [("cat", "猫"), ("Vite", "Vite")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Vite\nRollup\n", [("Vite", "Vite"), ("Rollup", "Rollup")]),
        ("Vite,\ncat,猫\n", [("Vite", "Vite"), ("cat", "猫")]),
        ("Vite\ncat,猫\n", [("Vite", "Vite"), ("cat", "猫")]),
        ("Postgres,PostgreSQL\ncat,猫\n", [("Postgres", "PostgreSQL"), ("cat", "猫")]),
        ("key,キー,a note\n", [("key", "キー")]),
        ("source map,ソースマップ\n", [("source map", "ソースマップ")]),
        ("source,ソース\ntarget,対象\n", [("source", "ソース"), ("target", "対象")]),
        ("English,英語\ncat,猫\n", [("English", "英語"), ("cat", "猫")]),
        ('"Oda, Inc.",織田\n', [("Oda, Inc.", "織田")]),
        ("Oda, Inc.\t織田\n", [("Oda, Inc.", "織田")]),
        ('"Ode" to joy\t歓喜\n', [('"Ode" to joy', "歓喜")]),
    ],
)
def test_terms_are_not_mistaken_for_layout(tmp_path, content, expected):
    assert read(tmp_path, content) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("cat,猫\n\ncat,ネコ\n", "row 3 translates 'cat' as 'ネコ', but row 1 as '猫'"),
        ("cat,猫\n,犬\n", "row 2 has the translation '犬' but no term"),
        ('cat,猫\n"dog,犬\nfox,狐\n', "row 2 has a stray or unclosed quotation mark"),
        ("en,de\ncat,Katze\n", "row 1 lacks a column for en or for ja"),
        ("key,word,meaning\nk1,cat,猫\n", "row 1 (key, word, meaning) may be a header"),
        ("Our terms\n\nNo.,Entry,Rendering\n1,cat,猫\n", "row 3 (No., Entry, Rendering) may be a header"),
        ("Entry,Our rendering\ncat,猫\n", "row 1 (Entry, Our rendering) may be a header"),
        ("見出し,表記\ncat,猫\n", "row 1 (見出し, 表記) may be a header"),
        ("k1,cat,猫\nk2,dog,犬\n", "row 1 (k1, cat, 猫) may be a header"),
        ("猫,cat\n犬,dog\n", "the first column is not en"),
        ("cat,#NAME?\n", "row 1 holds a spreadsheet's error value"),
        ("source,target\nOda, Inc.,織田\n", "row 2 has more cells than the header"),
        ("a,b\ncat,猫\n".encode("shift_jis"), "row 2 is not UTF-8"),
        ("cat,dog\n".encode("utf-16-le"), "not UTF-8"),
        ("source,target\n", "no terms"),
        ("", "no terms"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    with pytest.raises(SettingsError, match=r"terms\.csv") as raised:
        read(tmp_path, content)
    assert cause in str(raised.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SettingsError, match=r"absent\.csv.*cannot be read"):
        read_glossary(tmp_path / "absent.csv", "en", "ja")
