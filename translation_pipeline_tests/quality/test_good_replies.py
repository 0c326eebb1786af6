import subprocess
import sys
from random import Random

import pytest

import translation_pipeline
from translation_pipeline.quality import repeats_itself, review, unwrap
from translation_pipeline_tests.quality.candidates import JAPANESE, SOURCE, candidate

# Each looks like a fault unless it is judged against its source.
FAITHFUL = [
    ("Sure, here is the translation: good morning.", "もちろん、こちらが翻訳です：おはようございます。"),
    ("Sure, here is the list you asked for:", "もちろんです。ご依頼のリストは以下の通りです："),
    ("You bet! The file is ready.", "もちろんです！ファイルは準備できています。"),
    ("I'm sorry, but I can't help with that.", "申し訳ありませんが、お手伝いできません。"),
    ("As an AI, I have no opinions.", "AIとして、私には意見がありません。"),
    ("The shop is open daily. Note that it closes early.", "店は毎日営業しています。注意：早く閉まります。"),
    ("The file is saved.\nLet me know if it opens.", "ファイルを保存しました。\n開けたらお知らせください。"),
    ("Free shipping (except to islands).", "送料無料（※離島を除く）。"),
    ("A: It is blue.", "回答：青です。"),
    ("We need to translate the manual by May.", "5月までにマニュアルを翻訳する必要があります。"),
    ("Wrap it in <think> tags.", "それを<think>タグで囲みます。"),
    ("I am so happy. " * 9, "とても嬉しい。" * 9),
    ("No, no, no, no, no.", "違う、違う、違う、違う、違う。"),
    ("Use [1], [2], [3], [4] or [5].", "[1]、[2]、[3]、[4]、[5]のいずれかを使います。"),
    ("See the study [12].", "その研究[12]を参照。"),
    ("List three rivers.", "川を3つ挙げてください。"),
    ("List three rivers.", "三つの川を挙げよ。"),
    ("Define a function that returns the sum.", "合計を返す関数を定義します。"),
    ("Say you have a list of numbers.", "数値のリストがあるとします。"),
    ("What is the area of the triangle?", "三角形の面積を求めなさい。"),
    ("Visual Studio Code", "Visual Studio Code"),
    ("WebAssembly", "WebAssembly"),
    ("Maximum concurrent connections", "最大同時接続数"),
    ("The sign said 欢迎光临 in red.", "看板には赤で欢迎光临と書かれていた。"),
    ('Correct the phrase "he go to the school".', "「he go to the school」という句を直してください。"),
    ("It cost $1.2 billion.", "費用は12億ドルだった。"),
    ("About 125,000 people came.", "約12万5千人が来た。"),
    ("It costs 5 to 10 million yen.", "費用は500万〜1000万円です。"),
    ("There are 35 pupils and 1,200 books.", "生徒は三十五人、本は１，２００冊です。"),
    ("Two hundred and five guests came to the wedding.", "結婚式には205人の招待客が来た。"),
    ("Prices rose by 30% in the 1980s.", "80年代に物価は3割上がった。"),
    ("Call us by 5 p.m. on March 3, 2021.", "2021年3月3日の17時までにお電話ください。"),
    ("The town is 50 miles away.", "町は80キロ先にある。"),
    ("Rooms cost $75, or 9,000 yen.", "部屋は75ドル、つまり9,000円です。"),
    ("The bag weighs 5 kg.", "かばんの重さは5キロです。"),
    ("A reply came by email.", "Eメールで返事が来た。"),
    ("The answer is B.", "答えはＢです。"),
    ("The old lighthouse of Nagano reopens.", "長野（Nagano）の古い灯台が再開する。"),
    ("She speaks Japanese at home.", "彼女は家で日本語を話す。"),
    ("March 3rd, 9:15 PM, 2031.", "2031年3月3日、午後9時15分。"),
    ("Sales rose by a fifth.", "売上は20％増えた。"),
    ("Write to ann @ example . com today.", "今日ann@example.comにご連絡ください。"),
    ("i went home.then i watched YouTube", "家に帰って、それからユーチューブを見ました"),
    ("It was printed in nineteen eighty-four too.", "それは1984年にも印刷されました。"),
    ("We are open 24/7.", "24時間365日営業しています。"),
    ("The City Council Is Putting Off the Bridge Repairs Again", "市議会、橋の補修をまた延期"),
    ("you really don't need any tools for it", "道具なんていらないよ"),
    ("I finally got the old radio working again.", "やっと古いラジオがまた動いたよ"),
    ("That was a long day, wasn't it?", "長い一日だった。"),
    ("The bus is late again. Who cares?", "バスがまた遅れている。どうでもいい。"),
    ("It rained all day. We stayed inside. We played cards.", "一日中雨で家にいました。トランプをしました。"),
    ('"We will win," she said.', "「私たちは勝つ」と彼女は言った。"),
]
IN_OTHER_LANGUAGES = {
    "de": "Das Museum, das 2,5 Millionen Dollar gekostet hat, öffnet am 3. Mai mit 12 Sälen wieder.",
    "fr": "Le musée, qui a coûté 2,5 millions de dollars, rouvre le 3 mai avec douze salles.",
    "es": "El museo, que costó 2,5 millones de dólares, reabre el 3 de mayo con doce salas.",
    "fi": "2,5 miljoonaa dollaria maksanut museo avataan uudelleen 3. toukokuuta, ja siinä on 12 salia.",
    "ru": "Музей, стоивший 2,5 млн долларов, вновь откроется 3 мая с двенадцатью залами.",
    "zh": "这座耗资250万美元的博物馆将于5月3日重新开放，设有十二个展厅。",
    "zh-Hant": "這座耗資250萬美元的博物館將於5月3日重新開放，設有十二個展廳。",
    "ko": "250만 달러가 든 이 박물관은 5월 3일에 12개의 전시실과 함께 다시 문을 연다.",
    "ar": "يعاد افتتاح المتحف الذي كلف ٢٫٥ مليون دولار في ٣ مايو مع ١٢ قاعة.",
    "th": "พิพิธภัณฑ์ซึ่งมีมูลค่า 2.5 ล้านดอลลาร์จะเปิดอีกครั้งในวันที่ 3 พฤษภาคม โดยมี 12 ห้อง",
    "hi": "25 लाख डॉलर की लागत वाला संग्रहालय 3 मई को 12 कक्षों के साथ फिर से खुलेगा।",
    "en-GB": "The museum, which cost $2.5 million, reopens on 3 May with 12 halls.",
}
IN_ENGLISH = "The museum, which cost $2.5 million, reopens on May 3 with 12 halls."


@pytest.mark.parametrize(("source", "text"), FAITHFUL, ids=[source[:30] for source, _ in FAITHFUL])
def test_a_faithful_translation_passes_and_keeps_every_word(source, text):
    assert review(candidate(source, text)) == ()
    assert unwrap(candidate(source, text)) is None


@pytest.mark.parametrize("language", IN_OTHER_LANGUAGES)
def test_other_languages_pass_in_both_directions(language):
    text = IN_OTHER_LANGUAGES[language]
    assert review(candidate(IN_ENGLISH, text, f"en>{language}")) == ()
    assert review(candidate(text, IN_ENGLISH, f"{language}>en")) == ()


@pytest.mark.parametrize("text", ["I am so happy. " * 4, "ha" * 12, "Step 1. Step 2. Step 3. Step 4.", "はい、" * 5])
def test_a_repetitive_source_is_known(text):
    assert repeats_itself(text)


@pytest.mark.parametrize("text", ["", SOURCE, JAPANESE, IN_ENGLISH])
def test_ordinary_prose_does_not_repeat_itself(text):
    assert not repeats_itself(text)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("fr", "Il a quarante-cinq chambres."),
        ("it", "Ha quarantacinque camere."),
        ("de", "Es hat fünfundvierzig Räume."),
    ],
)
def test_a_number_may_be_spelled_out(language, text):
    assert review(candidate("It has 45 rooms.", text, f"en>{language}")) == ()
    assert [finding.check for finding in review(candidate("It has 46 rooms.", text, f"en>{language}"))] == ["numbers"]


def test_the_language_model_is_not_loaded_where_the_script_decides():
    program = f"""
import py3langid.langid
py3langid.langid.LanguageIdentifier = None
from translation_pipeline.quality import review
from translation_pipeline_tests.quality.candidates import candidate
assert review(candidate({SOURCE!r}, {JAPANESE!r})) == ()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("We need two and a half cups of rice.", "米が2.5カップ必要です。", "米が3.5カップ必要です。"),
        ("It is 26.2 miles and 42.2 kilometers.", "26.2マイル、42.2キロです。", "26.2マイル、44.2キロです。"),
        ("It lasted 90 minutes in all.", "全部で1時間30分続きました。", "全部で1時間20分続きました。"),
        ("Sales rose 25% in the year.", "売上はその年に2割5分増えました。", "売上はその年に3割5分増えました。"),
        ("He ran 3 1/2 miles.", "彼は3.5マイル走りました。", "彼は3.2マイル走りました。"),
        ("It takes .5 hours to cook.", "調理には30分かかります。", "調理には5時間かかります。"),
        ("Use the --force flag with care.", "--forceフラグは注意して使います。", "強制フラグは注意して使います。"),
        ("Open config.yaml in the editor.", "エディタでconfig.yamlを開きます。", "エディタで設定ファイルを開きます。"),
        ("Welcome to the club, :name", ":nameさん、クラブへようこそ", "名前さん、クラブへようこそ"),
        ("Add 1½ cups of flour.", "小麦粉を1.5カップ加えます。", "小麦粉を5.5カップ加えます。"),
        ("It lasted 18 months.", "1年半続きました。", "2年半続きました。"),
        ("Wait for 48 hours.", "2日間待ちます。", "3日間待ちます。"),
        ("The road is 1,500 meters long.", "道の長さは1.5キロです。", "道の長さは15キロです。"),
        ("The stamp costs $0.75.", "切手は75セントです。", "切手は57セントです。"),
        ("It raised $2.5B last year.", "昨年25億ドルを調達しました。", "昨年2.5億ドルを調達しました。"),
        ("One in four adults smokes.", "成人の25％が喫煙しています。", "成人の40％が喫煙しています。"),
        ("Two thirds agreed with her.", "3分の2が彼女に賛成しました。", "3分の1が彼女に賛成しました。"),
        ("Write 3/4 in another way.", "4分の3を別の形で書きなさい。", "75%を別の形で書きなさい。"),
        ("Twenty people came to see it.", "二十人がそれを見に来ました。", "三十人がそれを見に来ました。"),
        ("Fifty-two people came to see it.", "52人がそれを見に来ました。", "人々がそれを見に来ました。"),
        ("He ____ to school and ____ home.", "彼は学校へ＿＿、家に＿＿。", "彼は学校へ____、家に帰ります。"),
        ("See you in Japan 🇯🇵", "日本で会いましょう🇯🇵", "日本で会いましょう"),
        ("I really love it 👍🏽", "本当に大好きです👍🏽", "本当に大好きです👍"),
        ("Thank you so much ❤️", "本当にありがとう❤", "本当にありがとう❤😊"),
        ("Thanks to @ann and @anna!", "@annと@annaに感謝します！", "@annaのお二人に感謝します！"),
        ("The sky is blue today.", "今日は空が青いです♪", "今日は空が青いです。#天気"),
        ("The sky is blue today.", "今日は空が青いです。", "今日は**空**が青いです。"),
        ("Catch the NullPointerException.", "NullPointerExceptionを捕捉します。", "ヌルポインタ例外を捕捉します。"),
        ("Use std::vector for this.", "これにはstd::vectorを使います。", "これには標準のベクターを使います。"),
        ("Call print() at the end.", "最後にprint()を呼び出します。", "最後に印刷()を呼び出します。"),
        ("Send the /start command.", "/startコマンドを送信します。", "/開始コマンドを送信します。"),
        ("Set debug=true in the file.", "ファイルでdebug = trueを設定します。", "ファイルでデバッグ=真を設定します。"),
        ("Read items[i] at the end.", "最後にitems[i]を読みます。", "最後に項目[i]を読みます。"),
        ("Find gcd(a, b) for them.", "それらのgcd(a,b)を求めます。", "それらの公約数を求めます。"),
        ("Press Ctrl+Shift+P to open it.", "Ctrl + Shift + Pで開きます。", "コントロール+シフト+Pで開きます。"),
        ("Look in ~/notes for the file.", "ファイルは~/notesにあります。", "ファイルは~/メモにあります。"),
        ("He earns $20$/hour there.", "彼はそこで時給$20$を稼ぎます。", "彼はそこで時給$30$を稼ぎます。"),
        ("**Note:** check the oil.", "**注意：**オイルを確認します。", "**注意：オイルを確認します。"),
        ("Take a * b * c for the volume.", "体積はa*b*cとします。", "**体積**はa * b * cとします。"),
        ("Call get_weather for it.", "それには `get_weather` を呼びます。", "それには `get_climate` を呼びます。"),
        ("Let f(x) be the profit.", "$f(x)$ を利益とします。", "$g(x)$ を利益とします。"),
        ("Pass the -v flag to it.", "それに-vフラグを渡します。", "それに詳細フラグを渡します。"),
    ],
)
def test_values_and_names_are_conserved_in_any_spelling(source, right, wrong):
    assert not translation_pipeline.check(source, right) and translation_pipeline.check(source, wrong)


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("Name the person(s) in charge.", "担当者の名前を挙げてください。"),
        ("It costs $5 /month for each user.", "ユーザーごとに月5ドルかかります。"),
        ("Read paragraph(a) of the law first.", "まず法律の(a)項を読んでください。"),
        ("Paris is the capital[a] of France.", "パリはフランスの首都[a]です。"),
        ("We travel London->Paris next week.", "来週ロンドン→パリを旅します。"),
        ("Use Save+Exit to close the window.", "ウィンドウを閉じるには「保存して終了」を使います。"),
    ],
)
def test_words_that_touch_a_sign_are_still_translated(source, translation):
    assert not translation_pipeline.check(source, translation)


def test_no_spelling_of_a_quantity_stops_the_check():
    words = [
        "a",
        "five",
        "six",
        "nine",
        "fifteen",
        "sixty",
        "Twenty",
        "hundred",
        "thirds",
        "sixth",
        "of",
        "in",
        "half",
        "hours",
        "miles",
        "cents",
        "5",
        "1/2",
        ".5",
    ]
    random = Random(0)
    for _ in range(1500):
        phrase = "".join(word + random.choice("  -") for word in random.choices(words, k=4))
        letter, look_alike = random.choice(["iı", "iİ", "sſ", "ss"])
        source = f"They had {phrase.replace(letter, look_alike)}of them."
        assert "numbers" in {one.check for one in translation_pipeline.check(source, "彼らは4711時間待ちました。")}
