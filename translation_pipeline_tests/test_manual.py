import re
import subprocess
import sys
from pathlib import Path

import pytest

import translation_pipeline

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md"), ROOT / "benchmarks/README.md"]
MODEL_WRITTEN = "\n---\n\nこのページは、モデルが英語版から翻訳したものです。\n"


@pytest.mark.parametrize("page", ["README", "docs/tutorial"])
def test_a_japanese_page_passes_our_own_check(page):
    english, japanese = ((ROOT / f"{page}{language}.md").read_text("utf-8") for language in ("", ".ja"))
    assert japanese.endswith(MODEL_WRITTEN)
    # Each links to the other, and to pages in its own language.
    english, japanese = (re.sub(r"\[(日本語|English)\]\(.*\)|\.ja(?=\.md)", "", text) for text in (english, japanese))

    assert translation_pipeline.check(english, japanese.removesuffix(MODEL_WRITTEN)) == []


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            assert (file := page.parent / (target or page.name)).exists(), (page.name, target)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in file.read_text("utf-8").lower(), anchor


def test_the_settings_page_is_current():
    written = subprocess.check_output([sys.executable, ROOT / "scripts/settings_page.py"], text=True)

    assert written == (ROOT / "docs/settings.md").read_text("utf-8")
