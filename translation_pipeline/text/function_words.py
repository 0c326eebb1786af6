"""English function words, each once. Segmenting reads the first two groups, so a change to them changes memory keys."""

_LEADING = "the a an of and or by with from to in at for"
_COMMONEST = """but on as is are was were be has had have will not then than that this it he she we they you your his
    her their our my here there"""
_OTHERS = """been would can could should which who what when how why where its i if about after into them these those me
    do does did said says also more all no so up out over before because while any some such only very just him us may
    must each many much other whose although however"""

LEADING_WORDS = frozenset(_LEADING.split())  # a phrase goes on after them
COMMONEST_WORDS = LEADING_WORDS | frozenset(_COMMONEST.split())
FUNCTION_WORDS = COMMONEST_WORDS | frozenset(_OTHERS.split())


def any_of(words: frozenset[str]) -> str:
    return "|".join(sorted(words))
