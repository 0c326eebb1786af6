"""A `/v1/completions` server for T5 models on CTranslate2. It is a program of its own and needs the `cpu` extra."""
