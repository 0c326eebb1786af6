"""How prose is divided into segments."""
