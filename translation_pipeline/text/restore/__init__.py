"""How translations are put back into their text."""
