input: corpus
source_lang: en
target_lang: ja
columns:
- messages
max_failed_share: 1
max_flagged_share: 1
output: translated
glossary: glossary.csv
tool_arguments: translate
draft:
  model: test/drafter
  template: '{text}'
  pack: row
  inline: visible
  server: {command: no-server-is-needed}
score:
  model: test/scorer
  server: {command: no-server-is-needed}
refine:
  model: test/refiner
  template: '{draft}'
  server: {command: no-server-is-needed}
judge:
  model: test/judge
  server: {command: no-server-is-needed}
