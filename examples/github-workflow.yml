# A sample for the repository that holds your corpus and translation.yaml: copy it to .github/workflows/translate.yml.
# Set the repository variable TRANSLATION_PIPELINE_URL to this project's git URL, with @TAG after it to pin a release.
name: Translate

on:
  push:
    branches: [main]
    paths: [corpus/**, translation.yaml]
  workflow_dispatch:

permissions:
  contents: read

concurrency: translate

jobs:
  translate:
    # For a GPU, name your own runner, and put `output` outside the checkout in place of the two cache steps.
    runs-on: ubuntu-latest
    env:
      TRANSLATION_CONFIG: translation.yaml
      DAGSTER_DISABLE_TELEMETRY: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install
        env:
          URL: ${{ vars.TRANSLATION_PIPELINE_URL }}
        run: python -m venv .venv && .venv/bin/pip install "translation-pipeline[cpu] @ git+$URL"
      - name: Restore the output and the translation memory
        uses: actions/cache/restore@v4
        with:
          path: translated
          key: translated-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: translated-
      - name: Plan
        run: .venv/bin/translation-pipeline plan
      - name: Translate
        run: .venv/bin/dagster asset materialize -m translation_pipeline.definitions --select '*'
      - name: Keep them, even after a failure
        if: always()
        uses: actions/cache/save@v4
        with:
          path: translated
          key: translated-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Export
        run: .venv/bin/translation-pipeline export dataset
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: translations
          path: |
            dataset
            translated/_runs
