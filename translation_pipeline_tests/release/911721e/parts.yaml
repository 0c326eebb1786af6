input: corpus
output: in-parts
source_lang: en
target_lang: ja
columns: [title, messages]
skip: [{column: id, equals: 9}]
max_failed_share: 1
max_flagged_share: 1
parts: 2
draft:
  model: test/drafter
  template: "{text}"
  pack: true
  server: {command: no-server-is-needed}
