"""The public test files, which live beside the project and not in it."""

from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def public(relative):
    """The path of a public test file. Skips the calling test where it is absent."""
    path = DATA / relative
    if not path.exists():
        pytest.skip(f"the public test data ../shared/data/{relative} is absent", allow_module_level=True)
    return path


def ntrex(language):
    """NTREX's 1,997 sentences in `en`, `de` or `ja`."""
    file = {"en": "src.eng", "de": "ref.deu", "ja": "ref.jpn"}[language]
    return public(f"ntrex/newstest2019-{file}.txt").read_text(encoding="utf-8").splitlines()
