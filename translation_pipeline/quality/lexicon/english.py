"""Common English words. They tell prose from names in a few words, where a language identifier cannot."""

from translation_pipeline.text.function_words import FUNCTION_WORDS

# English words that are neither loan words nor keywords of a programming language.
_NEVER_BORROWED = """the which whose would could should their they there these those because although however were been
    after into about than also said says very"""
NEVER_BORROWED = frozenset(_NEVER_BORROWED.split())

_EVERYDAY_ENGLISH = """hello hi yes thanks thank please sorry welcome good bad great goodbye morning night true false
    correct wrong right left next previous back home help new old first last other name title date time year day price
    cost total amount number size type kind value result answer question problem example note tip warning caution error
    step summary overview background history usage guide feature option default setting method reason goal purpose
    detail content table figure chapter part item list input output start end stop open close save cancel delete add
    edit search find create build run use get make change update install setup support contact user people world life
    work money water food city country age address reference resource requirement license author issue benefit risk
    pro con advantage limit status basic common general advanced quick simple main key final full file page project
    performance security privacy policy term service learn read write see show try continue explain why done ready"""
_EVERYDAY = frozenset(_EVERYDAY_ENGLISH.split()) | FUNCTION_WORDS
_ENGLISH_ENDINGS = ("tion", "sion", "ing", "ment", "ness", "ity", "ities", "ous", "ed", "ly", "able", "ence", "ance")


def is_everyday_english(word: str) -> bool:
    """Whether a word is plainly not a name, in whatever case it is written."""
    word = word.lower()
    singular = word.removesuffix("s")
    return word in _EVERYDAY or singular in _EVERYDAY or (len(word) > 6 and singular.endswith(_ENGLISH_ENDINGS))
