input: corpus
output: translated
source_lang: en
target_lang: ja
columns: [title, messages]
skip: [{column: id, equals: 9}]
max_failed_share: 1
max_flagged_share: 1
draft:
  model: test/drafter
  template: "{text}"
  pack: true
  row_context: true
  server: {command: no-server-is-needed}
score:
  model: test/scorer
  server: {command: no-server-is-needed}
refine:
  model: test/refiner
  template: "{text}"
  only: doubted
  row_context: true
  server: {command: no-server-is-needed}
judge:
  model: test/judge
  server: {command: no-server-is-needed}
