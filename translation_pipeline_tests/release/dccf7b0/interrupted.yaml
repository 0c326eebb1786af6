input: corpus
source_lang: en
target_lang: ja
columns:
- messages
max_failed_share: 1
max_flagged_share: 1
output: interrupted
draft:
  model: test/drafter
  template: '{text}'
  pack: row
  inline: visible
  server: {command: no-server-is-needed}
skip:
- column: id
  equals: 5
