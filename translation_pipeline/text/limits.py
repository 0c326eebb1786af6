"""What a text may not exceed. Past a limit its row fails, so that no prose is left untranslated unseen."""

MAX_CHARACTERS = 2_000_000
MAX_FRONT_MATTER_CHARACTERS = 100_000
# A quote or an admonition is one level, a list with its item two, and so is each mapping or list in front matter.
MAX_NESTING = 100
