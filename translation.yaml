# English to German with t5-small on the CPU: a first run on any machine.
# Paths are relative to this file. `translation-pipeline settings` describes every key.
# Weights: downloaded by the first run.
# Fits: any machine. It uses no GPU.
input: corpus                # a folder, searched recursively, or one file
output: translated
source_lang: en
target_lang: de
columns: [text]              # strings, lists of strings, or chats
format: markdown             # code, math and links come back untouched; `text` parses no markup

draft:
  model: google-t5/t5-small  # 240 MB, downloaded once
  prompt: t5
  server:
    engine: ctranslate2
    max_num_seqs: 256        # the more is in flight, the better it batches

# Remove the # signs below to check the meaning of each translation too. LaBSE is 1.9 GB, downloaded once.
# score:
#   model: sentence-transformers/LaBSE
#   server: {engine: ctranslate2}
