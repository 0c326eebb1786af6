"""The small words by which a language is known."""

_FUNCTION_WORDS = {
    "en": """the of and to in is that for it with as was on be by at this have from or are not but they his her she he
        we you has had were been will would can could should which who what when how why where there their its an a i
        if about after into than then them these those our your my me do does did said says also more all no so up out
        over before because while any some such only very just him us may must each many much other""",
    "de": """der die das und ist in den von zu mit sich des auf für nicht ein eine einer einen einem eines als auch es
        an er sie wir ich du ihr hat haben hatte wird werden wurde wurden war waren sind dem im am um bei nach aus dass
        wie was wer wenn oder aber noch nur so über vor zum zur vom kann sein seine ihre man sagte also will all her
        da je mir mich uns bis durch gegen diese dieser kein keine mehr sehr ja nein ans ab hier alle des""",
    "fr": """le la les de des du un une et est en que qui dans pour pas sur au aux avec ce cette ces il elle ils nous
        vous je ne se son sa ses sont ont a à été être par plus mais ou où comme on leur d l qu n s y me as si tu ma
        mon ton te ni lui très non es c j or""",
    "es": """el la los las de del un una y es en que por para con no se su sus al lo como más pero o fue ha han son
        está están este esta esto a le les me mi yo él ella muy sin sobre también cuando hay ser he has si tu te ya
        nos e ni era ante da dos entre""",
    "it": """il lo la i gli le di del della dei delle un una uno e è in che per con non si su al alla da dal nel nella
        come più ma o sono ha hanno questo questa a ed anche essere stato l se mi ci ne io lui lei me no ho tu te so""",
    "pt": """o a os as de do da dos das um uma e é em no na nos nas que por para com não se seu sua ao à como mais mas
        ou foi são está este esta isso ele ela eu você muito sem sobre também quando há ser pelo pela me for era""",
    "nl": """de het een en van is in dat op te met voor niet zijn er aan ook als bij door naar om uit maar of was wordt
        worden werd heeft hebben hij zij ze we wij ik je deze dit die dan nog wel geen kan over had been me al u""",
    "sv": """och att det som en ett är av för på med till den har de inte om han hon jag vi var från men kan ska
        eller när sig också efter i så du under man vid""",
    "pl": """i w na z się nie do to że jest o jak po ale od za przez dla czy są był była oraz tym jego jej tak już
        tylko może który która które a we ze on go no my by te ten co ma""",
    "id": """yang dan di ke dari ini itu dengan untuk tidak dalam pada adalah akan oleh juga atau saya anda kami
        mereka telah sudah bisa dapat karena ada""",
    "tr": "ve bir bu için ile de da çok daha olarak gibi ama veya değil olan en ne her o mi sonra kadar var yok ise",
}
FUNCTION_WORDS = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}

RICH_IN_SMALL_WORDS = frozenset({"en", "de", "fr", "es", "it", "pt", "nl"})
# English words that are neither loan words nor keywords of a programming language.
_NEVER_BORROWED = """the which whose would could should their they there these those because although however were been
    after into about than also said says very"""
NEVER_BORROWED = frozenset(_NEVER_BORROWED.split())

# Words that cannot end a sentence, nor a heading.
_LEADING_WORDS = {
    "en": "the a an and or but because whose than",
    "de": "der die den dem des eine einer einen einem eines und oder dass weil von vom für im zum zur am beim",
    "fr": "le la les des du une et ou que dans pour au aux",
    "es": "el la los las del una y que por para con",
}
LEADING_WORDS = {language: frozenset(words.split()) for language, words in _LEADING_WORDS.items()}

_EVERYDAY_ENGLISH = """hello hi yes thanks thank please sorry welcome good bad great goodbye morning night true false
    correct wrong right left next previous back home help new old first last other name title date time year day price
    cost total amount number size type kind value result answer question problem example note tip warning caution error
    step summary overview background history usage guide feature option default setting method reason goal purpose
    detail content table figure chapter part item list input output start end stop open close save cancel delete add
    edit search find create build run use get make change update install setup support contact user people world life
    work money water food city country age address reference resource requirement license author issue benefit risk
    pro con advantage limit status basic common general advanced quick simple main key final full file page project
    performance security privacy policy term service learn read write see show try continue explain why done ready"""
_EVERYDAY = frozenset(_EVERYDAY_ENGLISH.split()) | FUNCTION_WORDS["en"]
_ENGLISH_ENDINGS = ("tion", "sion", "ing", "ment", "ness", "ity", "ities", "ous", "ed", "ly", "able", "ence", "ance")


def is_everyday_english(word: str) -> bool:
    """Whether a word is plainly not a name, in whatever case it is written."""
    word = word.lower()
    singular = word.removesuffix("s")
    return word in _EVERYDAY or singular in _EVERYDAY or (len(word) > 6 and singular.endswith(_ENGLISH_ENDINGS))
