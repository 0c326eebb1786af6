import pytest

from translation_pipeline.quality import review
from translation_pipeline.text import Term
from translation_pipeline_tests.quality.candidates import GERMAN, JAPANESE, SOURCE, candidate, objections

RIVERS = "List three rivers."
STORY = "The ferry left at dawn. A storm forced it back into the harbour. The passengers spent the night in a school."

UNUSABLE = [
    ("empty", SOURCE, " \n"),
    ("empty", "Run [1] first.", "[1]。"),
    ("spans", "Run [1] before [2].", "[1]を先に実行します。"),
    ("spans", "Run [1] first.", "[1]を先に[1]実行します。"),
    ("spans", "Run [1] first.", "[1]を先に実行します[2]。"),
    ("spans", "Run [1] first.", "[1]を先に［1］実行します。"),
    ("reasoning", SOURCE, f"<think>Keep it formal.</think>{JAPANESE}"),
    ("reasoning", SOURCE, f"{JAPANESE}<end_of_turn>"),
    ("reasoning", SOURCE, f"We need to translate this into Japanese. {JAPANESE}"),
    ("loop", SOURCE, JAPANESE + "再開する。" * 30),
    ("loop", SOURCE, JAPANESE + "あ" * 60),
    ("loop", "No, no, no, no, no.", "いや、" * 200),
    ("structure", SOURCE, f"博物館\ud83d{JAPANESE}"),
]
DOUBTFUL = [
    ("empty", "Express z-x in y", "このはどこでは、z-xは、yである。", "en>ja"),
    ("loop", "Oranges cost less than bananas.", "それはナンターコーヒーとナンターコーヒーの種類などです。", "en>ja"),
    ("formula", "There were 180-54 = [1] downloads in May.", "5月には180-54は[1]トップを提供しました。", "en>ja"),
    ("empty", "We bought 12 apples.", "それは、それは、12です。", "en>ja"),
    (
        "loop",
        "So the new value of the house is 120,000.",
        "この本は、このサウンドのサウンドのシリアルで120,000です。",
        "en>ja",
    ),
    ("cut_off", SOURCE, "博物館は修理を経て", "en>ja"),
    ("cut_off", SOURCE, "Das Museum öffnet nach der...", "en>de"),
    ("cut_off", SOURCE, "Le musée rouvrira au printemps prochain après les", "en>fr"),
    ("echo", SOURCE, SOURCE.lower(), "en>ja"),
    ("echo", "Getting Started", "Getting Started", "en>ja"),
    ("echo", "Thank you.", "Thank you.", "en>de"),
    ("echo", JAPANESE, JAPANESE, "ja>en"),
    ("echo", JAPANESE, JAPANESE, "ja>zh"),
    ("wrong_language", SOURCE, "博物馆将在修缮后于明年春天重新开放。", "en>ja"),
    ("wrong_language", SOURCE, "博物館將在修繕後於明年春天重新開放。", "en>ja"),
    ("wrong_language", SOURCE, "博物館將在修繕後於明年春天重新開放。", "en>zh-Hans"),
    ("wrong_language", SOURCE, JAPANESE, "en>zh"),
    ("wrong_language", SOURCE, "博物館は修理を経て来春に재개する。", "en>ja"),
    ("wrong_language", SOURCE, "博物館は修理のあと will reopen in the spring。", "en>ja"),
    ("wrong_language", SOURCE, "博物館は修理 after 来春に再開する。", "en>ja"),
    ("wrong_language", SOURCE, "Hakubutsukan wa raishun ni saikai suru.", "en>ja"),
    ("wrong_language", SOURCE, "Le musée rouvrira au printemps après les travaux.", "en>de"),
    ("wrong_language", SOURCE, "The museum is going to open again in the spring, once it is repaired.", "en>fi"),
    ("wrong_language", SOURCE, "Музей знову відкриється навесні після ремонту.", "en>ru"),
    ("wrong_language", SOURCE, "Музей снова откроется весной после ремонта.", "en>uk"),
    ("wrong_language", SOURCE, GERMAN, "en>fi"),
    ("wrong_language", SOURCE, "O museu reabre na próxima primavera após as obras.", "en>es"),
    ("wrong_language", SOURCE, "They are going to open it again in a year, once it is fixed.", "en>haw"),
    ("wrong_language", GERMAN, "The museum opens nach der Renovierung im nächsten Frühjahr wieder.", "de>en"),
    ("echo", "Ich komme morgen", "Ich komme morgen", "de>en"),
    ("wrong_language", JAPANESE, "The museum will 再開する next spring after repairs.", "ja>en"),
    ("loop", SOURCE, JAPANESE * 2, "en>ja"),
    ("loop", SOURCE, JAPANESE + "".join(f"第{number}回の修理です。" for number in range(4)), "en>ja"),
    ("preamble", SOURCE, f"Voici la traduction : {GERMAN}", "en>de"),
    ("preamble", "I will see to the museum at once.", "承知しました。すぐに博物館の件に対応します。", "en>ja"),
    ("note", SOURCE, f"{JAPANESE}以上が翻訳です。", "en>ja"),
    ("note", SOURCE, f"「{JAPANESE}」という意味です。", "en>ja"),
    ("answer", RIVERS, "ナイル川、アマゾン川、長江。", "en>ja"),
    ("answer", RIVERS, "ナイル川とアマゾン川と長江があります。", "en>ja"),
    ("answer", RIVERS, "Nil, Amazonas und Donau.", "en>de"),
    ("answer", RIVERS, "Le Nil, l'Amazone et la Seine.", "en>fr"),
    ("answer", "Write a haiku about autumn.", "秋風や 紅葉舞い散る 山の道", "en>ja"),
    ("answer", "What is the capital of France?", "フランスの首都はパリです。", "en>ja"),
    ("answer", "What is the capital of France?", "フランスの首都はどこですか？パリです。", "en>ja"),
    ("answer", "How are you today?", "元気です。あなたは？", "en>ja"),
    ("answer", SOURCE, "申し訳ありませんが、お手伝いできません。", "en>ja"),
    ("length", STORY, "フェリーは夜明けに出発した。乗客は学校で一夜を過ごした。", "en>ja"),
    ("length", SOURCE, f"{JAPANESE}多くの来場者が見込まれており、チケットは来月発売される。", "en>ja"),
    ("numbers", "It cost $5 million.", "費用は5万ドルだった。", "en>ja"),
    ("numbers", "It cost $1.2 billion.", "費用は1.2億ドルだった。", "en>ja"),
    ("numbers", "It costs 3.5 euros.", "Es kostet 35 Euro.", "en>de"),
    ("numbers", "She has three cats.", "彼女は猫を2匹飼っている。", "en>ja"),
    ("numbers", "She has three cats.", "彼女は猫を四匹飼っている。", "en>ja"),
    ("numbers", "Add 3, then 5, then 3.", "3を足し、次に5、さらに5を足す。", "en>ja"),
    ("numbers", "It fell to -5 degrees.", "気温は5度まで下がった。", "en>ja"),
    ("numbers", "How long do 50 miles take?", "80キロにはどれくらいかかりますか？", "en>ja"),
    ("numbers", "It has 14 rooms.", "Il a 40 chambres.", "en>fr"),
    ("structure", SOURCE, "博物館は修理を経て**来春**に再開する。", "en>ja"),
    ("structure", SOURCE, "博物館は修理を経て\n\n来春に再開する。", "en>ja"),
    ("structure", SOURCE, f"- {JAPANESE}", "en>ja"),
    ("structure", SOURCE, "博物館は修理を経て&lt;来春&gt;に再開する。", "en>ja"),
    ("structure", SOURCE, "博物館は修理を経て\\u6765春に再開する。", "en>ja"),
    ("structure", SOURCE, "博物館は修理を経て<0xE6>春に再開する。", "en>ja"),
    ("structure", SOURCE, "博物館は修理を経て<強調>来春</強調>に再開する。", "en>ja"),
    ("structure", "Good morning.", "\u202eصباح الخير.", "en>ar"),
    ("units", "Rooms cost $75 a night.", "部屋は1泊75円です。", "en>ja"),
    ("units", "Rooms cost five dollars.", "部屋は五円です。", "en>ja"),
    ("units", "It cost £5 million.", "費用は500万ドルだった。", "en>ja"),
    ("units", "Tea is $3 and cake is €4.", "紅茶は3ユーロ、ケーキは4ドルです。", "en>ja"),
    ("units", "The farm is 12 miles from the coast.", "農場は海岸から12キロメートルのところにあります。", "en>ja"),
    ("units", "Heat the oven to 200°F.", "オーブンを200℃に温めます。", "en>ja"),
    ("units", "It weighs 9 pounds.", "Es wiegt 9 kg.", "en>de"),
    ("letters", "The correct answer is C.", "正解はBです。", "en>ja"),
    ("letters", "The correct answer is A.", "正解はアです。", "en>ja"),
    ("letters", "So we pick (b) here.", "ここでは（ｄ）を選びます。", "en>ja"),
    ("letters", "B is close, but C is wrong. Answer: B", "Bは近いですが、Cは誤りです。答え：C", "en>ja"),
    ("reading", "Lighthouse", "灯台 (tōdai)", "en>ja"),
    ("reading", "Lighthouse", "灯台（Toudai）", "en>ja"),
    ("reading", SOURCE, "博物館（はくぶつかん）は修理を経て来春に再開する。", "en>ja"),
    ("reading", "Lighthouse", "灯塔 (dēngtǎ)", "en>zh"),
    ("note", SOURCE, f"{JAPANESE}日本語のテキストのみで返信してください。", "en>ja"),
    ("note", "I left the lamp by the door.", "エラー：翻訳に失敗しました。", "en>ja"),
    (
        "length",
        "Unplug the heater. Wait until it is cold. Then lift the cover and brush the dust off the fan.",
        "ヒーターのプラグを抜きます。それからカバーを持ち上げ、ファンのほこりをブラシで払います。",
        "en>ja",
    ),
    ("structure", SOURCE, "[博物館](museum.md)は修理を経て来春に再開する。", "en>ja"),
    ("structure", SOURCE, "博物館は修\ufffdを経て来春に再開する。", "en>ja"),
]


@pytest.mark.parametrize(("check", "source", "text"), UNUSABLE, ids=[row[0] for row in UNUSABLE])
def test_unusable(check, source, text):
    assert objections(source, text).get(check) is True


@pytest.mark.parametrize(("check", "source", "text", "pair"), DOUBTFUL, ids=[row[0] for row in DOUBTFUL])
def test_doubtful(check, source, text, pair):
    assert objections(source, text, pair).get(check) is False


def test_a_reply_that_the_server_stopped_is_unusable_even_if_it_looks_whole():
    assert objections(SOURCE, JAPANESE, finished=False) == {"cut_off": True}


def test_invented_placeholders_are_known_by_their_style():
    assert objections("Run X1X first.", "Zuerst X1X X2X ausführen.", "en>de", placeholder="X{}X") == {"spans": True}


def test_findings_never_quote_reasoning():
    [finding] = review(candidate(SOURCE, f"<think>The code is 4711, see [7].</think>{JAPANESE}"))
    assert str(finding) == "reasoning: a control token or a reasoning block"


@pytest.mark.parametrize(
    ("term", "text", "pair", "is_used"),
    [
        (Term("museum", "博物館"), JAPANESE, "en>ja", True),
        (Term("museum", "ミュージアム"), JAPANESE, "en>ja", False),
        (Term("reopen", "再開する"), "博物館は修理を経て来春に再開します。", "en>ja", True),
        (Term("next spring", "nächstes Frühjahr"), GERMAN, "en>de", True),
        (Term("repairs", "Reparatur"), GERMAN, "en>de", False),
        (Term("museum", "museum"), JAPANESE, "en>ja", False),
        (Term("museum", "museum"), "museumは修理を経て来春に再開する。", "en>ja", True),
    ],
)
def test_glossary_terms_may_be_inflected_but_not_replaced(term, text, pair, is_used):
    assert objections(SOURCE, text, pair, terms=(term,)) == ({} if is_used else {"glossary": False})


@pytest.mark.parametrize(
    ("style", "text", "is_kept"),
    [
        ("です・ます調", JAPANESE, False),
        ("Polite Japanese", "博物館は修理中だ。来春に再開します。", False),
        ("です・ます調", "博物館は修理を経て来春に再開しました。", True),
        ("です・ます調", "博物館は「修理を経て来春に再開する。」としています。", True),
        ("だ・である調", "博物館は修理を経て来春に再開します。", False),
        ("常体", JAPANESE, True),
        ("です・ます調は使わない", JAPANESE, True),
        ("concise", JAPANESE, True),
    ],
)
def test_the_register_is_the_one_that_style_asks_for(style, text, is_kept):
    assert objections(SOURCE, text, style=style) == ({} if is_kept else {"register": False})
