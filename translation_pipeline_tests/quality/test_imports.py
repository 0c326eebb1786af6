import subprocess
import sys


def test_the_checks_start_without_the_corpus_readers_and_the_settings():
    script = "import sys, translation_pipeline.quality; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"translation_pipeline.corpus", "translation_pipeline.settings", "pyarrow", "numpy"}.isdisjoint(loaded)
