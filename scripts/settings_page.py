"""Prints docs/settings.md: `.venv/bin/python scripts/settings_page.py > docs/settings.md`."""

from collections import defaultdict

from translation_pipeline.settings.reference import described

print("""# Settings

Commands read `--config`, else `$TRANSLATION_CONFIG`, else `translation.yaml`. Paths are relative to that file.
A blank or `null` key takes its default. `score`, `refine` and `judge` are optional. `refine` takes the keys of `draft`,
and `judge` takes those for the model and the server.

```yaml
input: corpus
output: translated
source_lang: en
target_lang: ja
draft:
  model: ./weights/translategemma-4b-it
  server: {max_num_seqs: 64}
```

`scripts/settings_page.py` writes this page.""")
tables = defaultdict(list)
for path, meaning in described():
    section, _, key = path.rpartition(".")
    tables[section].append(f"| `{key}` | {' '.join(meaning.split())} |")
for section, rows in tables.items():
    print(f"\n## {f'`{section}`' if section else 'Top level'}\n\n| key | meaning |\n| --- | --- |", *rows, sep="\n")
