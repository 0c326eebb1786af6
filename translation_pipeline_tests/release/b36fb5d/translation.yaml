input: corpus
output: translated
source_lang: en
target_lang: ja
columns: [messages]
glossary: glossary.csv
max_failed_share: 1
max_flagged_share: 1
draft:
  model: test/drafter
  template: "{text}"
  server: {command: no-server-is-needed}
refine:
  model: test/refiner
  template: "{draft}"
  server: {command: no-server-is-needed}
