"""Where a row's texts are, and what they are to each other."""
