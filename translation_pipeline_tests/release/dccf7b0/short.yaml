input: corpus
source_lang: en
target_lang: ja
columns:
- messages
max_failed_share: 1
max_flagged_share: 1
output: short
glossary: glossary.csv
draft:
  model: test/drafter
  template: '{text}'
  server: {command: no-server-is-needed}
