"""A server for T5 and embedding models on CTranslate2. It is a program of its own and needs the `cpu` extra."""
