"""Finds English prompts whose task does not survive translation, such as "use only lowercase letters"."""

import re
from functools import cache

from babel import Locale

from translation_pipeline import languages
from translation_pipeline.finding import Check, Finding
from translation_pipeline.quality.pair import latin_words

CHECK = Check("language_bound", "The task depends on the source language.")

_COUNT = (
    r"(?:\d[\d,]{0,8}\+?|a single|one|two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen"
    r"|(?:twen|thir|for|fif)ty|hundred|thousand)"
)
_QUOTE = r"[\"'“‘]"
_NEAR = r"[^.?!\n]{0,60}?"
# For each kind of task: words of which the text must have one, and the pattern that then decides.
_KINDS = {
    "letter case": (
        "lowercase uppercase lowercased uppercased case cased caps capital capitals capitalize capitalized capitalise"
        " capitalised capitalization capitalisation capitalizing",
        r"\b(?:(?:lower|upper|title|sentence)[ -]?cased?|all[ -]caps|in caps"
        r"|capital (?:letters?|words?)|(?:all|in|no) capitals"
        r"|capitali[sz](?:e|ed|ing)\b(?! on| upon| at)|capitali[sz]ation)",
    ),
    "letters": (
        "letter letters vowel vowels consonant consonants syllable syllables alphabetical alphabetically alphabetize"
        " many",
        rf"\bletters? (?:{_QUOTE}[a-z]{_QUOTE}|[b-hj-z]\b(?!['’.-]\w)"
        r"|[ai](?:[.,]| (?:should|must|appears?|at|in|more|less)\b))"
        rf"|\b(?:how many|number of|count the|{_COUNT})[ -]letters?\b{_NEAR}\b(?:words?|names?)\b"
        rf"|\bwords?\b{_NEAR}{_COUNT} letters|\bhow many {_QUOTE}?[a-z][\"'’”]{{1,2}}s\b"
        r"|\b(?:first|last|same|each|every) letters? (?:of|in) (?:each|every|the (?:word|name|alphabet))"
        r"|\b(?:vowels?|consonants?|syllables?|alphabetical(?:ly| order)|alphabetize)\b",
    ),
    "the number or position of words": (
        "word words paragraph",
        rf"\b{_COUNT}(?:[ -]word\b| words (?:or (?:less|fewer|more)|long|max|min))"
        rf"|\b{_COUNT} or (?:more|less|fewer) words"
        rf"|\b(?:least|most|than|under|over|exactly|within|only|about|around|approximately|exceed"
        r"|of|to|in|and|using|with|be|write|have|contain|use)"
        rf" {_COUNT} words\b(?! (?:per|an?|each|every) (?:minute|hour|day|page))"
        rf"|\b\d+ ?[-–] ?\d+ words|\bword (?:count|limit)"
        r"|\b(?:how many words (?:are|is)|count the (?:number of )?words|number of words in)"
        rf"|\b(?:start|begin|end)(?:s|ing|ning)? with (?:the )?word\b|\b(?:first|last) word (?:of|in|must|should)\b"
        rf"|\bparagraph\b{_NEAR}\b(?:start|begin)s? with {_QUOTE}",
    ),
    "rhyme or wordplay": (
        "rhyme rhymes rhyming limerick limericks pun puns anagram anagrams palindrome palindromes acrostic alliteration"
        " alliterative homophone homophones homonym homonyms unscramble iambic",
        r"\b(?<!nursery )(?<!no )(?:rhym(?:e|es|ing)\b(?! or reason)|limerick"
        r"|puns?\b|anagram|palindrome|acrostic|alliterat|homo(?:phone|nym)|unscramble|iambic)",
    ),
    "English grammar or spelling": (
        "grammar grammatical grammatically spelling spell spelled misspelled misspelt tense voice plural singular"
        " punctuation punctuate preposition prepositions adverb adverbs adjective adjectives verb verbs noun nouns"
        " pronoun pronouns speech contraction contractions proofread correct fix typo typos",
        rf"\b(?:fix|correct|check|edit|proofread|improve|identify|find|any)\b{_NEAR}"
        r"\b(?:gramma[rt]|spelling|punctuation|typos?\b)"
        r"|\bproofread|(?:^|[.:?!] |please |you )"
        r"(?:fix|correct) (?:\w+ ){0,5}(?:sentence|line|paragraph|passage|text|essay)s?\b"
        rf"|\b(?:which|what)\b{_NEAR}\b(?:preposition|adverb|adjective|verb|noun|pronoun)s?\b"
        r"|\bgrammatical(?:ly)? (?:in)?(?:correct|error|mistake)|\b(?:grammar|spelling) (?:error|mistake)|\bmisspel"
        r"|\b(?:how (?:do you|to) spell|spell (?:out )?the word|correct spelling)"
        r"|\b(?:past|present|future|perfect|continuous) tense|\b(?:passive|active) voice"
        r"|\b(?:plural|singular) (?:form|of)"
        rf"|\bparts? of speech|\b(?:identify|find|underline|replace|add|insert|choose|fill)\b{_NEAR}"
        r"\b(?:preposition|adverb|adjective|verb|noun|pronoun|contraction|punctuation)s?\b",
    ),
}
_PATTERNS = {kind: (frozenset(words.split()), re.compile(pattern)) for kind, (words, pattern) in _KINDS.items()}
_OUTPUT = (
    r"respon(?:d|se|ses)|repl(?:y|ies)|answers?|output|(?:re)?write|written"
    r"|translate|say|explain|compose|entirely|only"
)
# What may follow the name of a language. "In French cuisine" names none.
_AFTER_NAME = r"(?: (?:language|only|and|or|with|about|for|to|please|using|that|instead)\b|\s?(?:[.,:;!?)(\"\n]|$))"
# A program that handles letters or words works the same after translation.
_PROGRAMMING = frozenset({"function", "program", "code", "algorithm", "regex", "string", "strings", "sql", "password"})
_WORDING = re.compile(r"\b(?:letter|word|sentence|text|title|name|respon|answer|repl|writ|use|using|all)|case|caps")
_OWN_ANSWER = re.compile(r"\b(?:your|entire|whole|the) (?:\w+ )?(?:response|answer|reply)\b")


def language_bound(text: str, source_lang: str, target_lang: str) -> Finding | None:
    """A finding if the translated prompt would ask for something that its translated answer does not do."""
    if languages.base(source_lang) != "en":
        return None
    lowered = text.lower()
    words = set(latin_words(lowered))
    is_programming = not _PROGRAMMING.isdisjoint(words) and not _OWN_ANSWER.search(lowered)
    for kind, (triggers, pattern) in () if is_programming else _PATTERNS.items():
        is_about_wording = kind != "letter case" or _WORDING.search(lowered)
        if not triggers.isdisjoint(words) and is_about_wording and pattern.search(lowered):
            return CHECK.doubt(f"the task depends on {kind}")
    named = words & _other_languages(target_lang)
    if named and _asks_for_language(text, named):
        return CHECK.doubt("the task names the language of the answer")
    return None


def _asks_for_language(text: str, names: set[str]) -> bool:
    name = f"(?:{'|'.join(sorted(names))})"
    asking = rf"\b(?:{_OUTPUT})\b[^.?!\n]{{0,120}}?\b(?:in|into|using)(?: only)?(?: the)? {name}{_AFTER_NAME}"
    translating = rf"\btranslate\b[^\n]{{0,200}}?\b(?:to|into) {name}\b"
    restricting = (
        rf"\b(?:(?:use|using|in) only|only use|(?:must|should) be in|language (?:except|other than))(?: the)? {name}\b"
    )
    return bool(re.search(f"{asking}|{translating}|{restricting}", text, re.IGNORECASE))


@cache
def _other_languages(target_lang: str) -> frozenset[str]:
    names = {name.lower() for code, name in Locale("en").languages.items() if len(code) == 2}
    names |= {"mandarin", "cantonese", "farsi", "bengali"}  # CLDR names these otherwise
    return frozenset(names - {languages.name(languages.base(target_lang)).lower()})
