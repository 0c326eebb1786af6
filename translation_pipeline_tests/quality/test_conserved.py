"""Quantities, equations and code with no delimiters: a right translation, and a wrong one with its finding's kind."""

import pytest

from translation_pipeline import check

ERRORS = [
    ("The river is 1,500 km long.", "川の長さは150万メートルです。", "川の長さは15万メートルです。"),
    ("He is 6 feet 2 inches tall.", "彼の身長は188センチです。", "彼の身長は168センチです。"),
    ("Bake it at 350°F until brown.", "焼き色がつくまで180℃で焼きます。", "焼き色がつくまで250℃で焼きます。"),
    ("Expect 2 to 4 inches of rain.", "5〜10センチの雨が予想されます。", "2〜4センチの雨が予想されます。"),
    ("Find the cost of 5 gallons of oil.", "油5ガロンの値段を求めなさい。", "油19リットルの値段を求めなさい。"),
    ("The bus leaves at 7 a.m. today.", "バスは今日、朝7時に出発します。", "バスは今日、午後7時に出発します。"),
    ("We meet at 7:30 pm on the roof.", "19時30分に屋上で会います。", "午前7時30分に屋上で会います。"),
    ("Choose option two in the menu.", "メニューでオプション2を選びます。", "メニューでオプション3を選びます。"),
    ("The convoy left at 1430 hours.", "車列は14時30分に出発しました。", "車列は14時13分に出発しました。"),
    ("It is 603 on a cold morning.", "寒い朝の6時3分です。", "寒い朝の6時30分です。"),
    ("We start at 0600 sharp.", "朝6時ちょうどに始めます。", "朝8時ちょうどに始めます。"),
    ("At 1:20 we counted 120 birds.", "1時20分に120羽の鳥を数えました。", "1時20分に210羽の鳥を数えました。"),
    ("He stands 6'2\" in his socks.", "彼は靴なしで188センチあります。", "彼は靴なしで168センチあります。"),
    ("So x = 1, 2, 3 are the roots.", "したがって x = 1、2、3 が根です。", "したがって y = 1、2、3 が根です。"),
    ("Then 4*3 = 12, 12*2 = 24 hold.", "すると4×3＝12、12×2＝24です。", "すると4×3＝12、12＋2＝24です。"),
    ("The shop opens at 9am daily.", "店は毎日午前9時に開きます。", "店は毎日21時に開きます。"),
    ("Children under 12 enter for free.", "12歳未満の子どもは入場無料です。", "12歳以上の子どもは入場無料です。"),
    ("Use at least 8 characters.", "8文字以上を使ってください。", "8文字以下を使ってください。"),
    ("The count is at least 8.", "個数は少なくとも8です。", "個数は8を下回ります。"),
    ("It weighs no more than 5 kg.", "重さは5キロ以下です。", "重さは5キロを超えます。"),
    ("You must be 18 or older to join.", "18歳未満の方は参加できません。", "参加は18歳以下でなければなりません。"),
    ("How many rolls are less than 4?", "4未満の出目はいくつありますか？", "4以下の出目はいくつありますか？"),
    ("The report is due on Tuesday.", "報告書の締め切りは火曜です。", "報告書の締め切りは木曜日です。"),
    ("The report is due in March.", "報告書の締め切りは3月です。", "報告書の締め切りは4月です。"),
    ("It ran from 2019 to 2020.", "2019年から2020年まで続きました。", "2020年から2020年まで続きました。"),
    ("A two-thirds majority is needed.", "3分の2の多数が必要です。", "3分の3の多数が必要です。"),
    ("So (x - 1) is a factor here.", "したがって（x−1）が因数です。", "したがって(x + 1)が因数です。"),
    ("We know that a > b holds.", "a＞bが成り立つと分かります。", "a < bが成り立つと分かります。"),
    ("We need n > 0 for this to work.", "これにはnが0より大きい必要があります。", "これにはnが0未満の必要があります。"),
    ("Then y = x^2 follows from it.", "そこからy＝x²が導かれます。", "そこからy = z^2が導かれます。"),
    ("She has 10 - 3 = 7 eggs left.", "卵は10個－3個＝7個残っています。", "卵は3 - 10 = 7個残っています。"),
    ("It costs $2 x 30,000 = $60,000.", "費用は2ドル×3万＝6万ドルです。", "費用は2ドル÷3万＝6万ドルです。"),
    ("So 5 cats * 4 = 20 legs in all.", "全部で4×猫5匹＝脚20本です。", "全部で猫5匹＋4＝脚20本です。"),
    ("Set node->next to null.", "node->nextをnullにします。", "ノード->次をnullにします。"),
    ("Look in src/main/java first.", "まずsrc/main/javaを見ます。", "まずソース/メイン/ジャバを見ます。"),
    ("Define the __init__ method.", "__init__メソッドを定義します。", "__初期化__メソッドを定義します。"),
    ("It takes *args and **kwargs.", "*argsと**kwargsを取ります。", "*引数と**キーワード引数を取ります。"),
    ("Read items[0] at the start.", "最初にitems[0]を読みます。", "最初に項目[0]を読みます。"),
    ("It returns a List<String>.", "List<String>を返します。", "リスト<String>を返します。"),
    ("Welcome back, {first name}!", "おかえりなさい、{first name}さん！", "おかえりなさい、{名前}さん！"),
    (
        r"Open C:\Program Files\App now.",
        r"今すぐC:\Program Files\Appを開きます。",
        r"今すぐC:\Program ファイル\Appを開きます。",
    ),
    (r"The pattern ^[a-z]+\d$ matches.", r"パターン^[a-z]+\d$が一致します。", r"パターン^[あ-ん]+\d$が一致します。"),
    (
        "Use `a`, then `ab`.\n\n`a` is first.",
        "`a`、次に`ab`を使います。\n\n`a`が最初です。",
        "`a`、次に`ab`を使います。\n\n`ab`が最初です。",
    ),
    ("```js\nf() // calls `g`\n```", "```js\nf() // `g`を呼ぶ\n```", "```js\nf() // `h`を呼ぶ\n```"),
    ("Nearly 1 in 5 adults smoke.", "成人の2割近くが喫煙しています。", "成人の4割近くが喫煙しています。"),
    ("It was built in the 1800s.", "それは19世紀に建てられました。", "それは18世紀に建てられました。"),
    ("The roof is 14 or 15 years old.", "屋根は築14、5年です。", "屋根は築14、8年です。"),
    ("Profits rose in FY23.", "2023年度は利益が増えました。", "2022年度は利益が増えました。"),
    ("It fell to -5 overnight.", "夜間にマイナス5まで下がりました。", "夜間に5まで下がりました。"),
    ("Try the site cal.com first.", "まずCal.comを試してください。", "まずcol.comを試してください。"),
    ("The teacher praised her.", "先生は彼女をほめました。", "先生は彼女をほめました。 /no_think"),
    ("Write #include at the top.", "先頭に#includeと書きます。", "先頭に#インクルードと書きます。"),
]
DOUBTS = [
    ("A polygon has more than 2 sides.", "多角形には3つ以上の辺があります。", "多角形には2つ以上の辺があります。"),
    ("The value is less than 10 now.", "値は現在10未満です。", "値は現在10以下です。"),
    ("More than 300 people came.", "300人以上が来ました。", "大勢の人が来ました。"),
    ("About 1500 people came at 3 pm.", "午後3時に約1500人が来ました。", "午後3時に大勢の人が来ました。"),
    ("Now factor the cubic.", "次に3次式を因数分解します。", "次に3個の式を因数分解します。"),
    ("Draw an icosahedron next.", "次に正20面体を描きます。", "次に図形を20個描きます。"),
    ("Dig it 6 inches deep.", "深さ6インチ（約15cm）まで掘ります。", "深さ6インチ（約45cm）まで掘ります。"),
    ("My roses are out #gardening", "バラが咲きました #ガーデニング", "うちのバラが咲きました"),
    ("Thank you, @ann!", "ありがとう、@Annさん！", "ありがとう、アンさん！"),
    (
        "The sky is yellow; The sky is orange; The sky is red; The sky is blue; The sky is green",
        "空は黄色い；空はオレンジ色だ；空は赤い；空は青い；空は緑色だ",
        "空は黄色い; 空はオレンジ色だ; 空は赤い; 空は緑色だ",
    ),
    ("Add 2 cups of flour.", "小麦粉を2カップ加えます。", "小麦粉を480ml加えます。"),
    ("Add the lemon now.", "ここでレモンを加えます。", "ここでレモンを½加えます。"),
    ("The answer is 2.", "答えは2です。", "答えは三分の2です。"),
    ("I paid $20 for the lamp.", "ランプに20ドル払いました。", "ランプに約3000円払いました。"),
]


@pytest.mark.parametrize(
    ("source", "right", "wrong", "kind"), [*((*one, "error") for one in ERRORS), *((*one, "doubt") for one in DOUBTS)]
)
def test_the_right_translation_passes_and_the_wrong_one_has_its_kind(source, right, wrong, kind):
    assert check(source, right) == []
    assert max(check(source, wrong), key=lambda one: one.severity).kind == kind


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("Hahahahahahahahahaha, that is so funny!", "あはははははははははははははは、それ面白すぎる！"),
        ("Cases of COVID-19 fell again.", "新型コロナの感染者は再び減りました。"),
        ("philosophy, religion, history, social science and art", "哲学・宗教・歴史・社会科学・芸術"),
        ("From his letter: https://example.com/a", "彼の手紙から:https://example.com/a"),
        (
            "After two weeks of tests she had 89, 71, 92, 100 and 86.",
            "2週間の試験の後、彼女は89、71、92、100、86点でした。",
        ),
        ("It takes 1:30 hours by train.", "列車で1時間30分かかります。"),
        ("He works 8 hours a day.", "彼は1日8時間働きます。"),
        ("One day he left for a year.", "ある日、彼は1年の旅に出ました。"),
        ("It took two-and-a-half years.", "それには2年半かかりました。"),
        ("He was the twenty-fifth president.", "彼は第25代の大統領でした。"),
        ("The two of them slept enough.", "彼らは十分に眠りました。"),
        ("The law was passed in 2019.", "その法律は平成31年に成立しました。"),
        ("Hehehe, I knew it.", "ふふふふふふふふふふ、やっぱりね。"),
        ("That gives 9! / (5! * 2! * 1! * 1!) ways.", "これで9! / (5! * 2! * 1! * 1!)通りになります。"),
        ("The sum is 1 + 1 + 1 + 1 + 1 + 1 here.", "ここでの和は1 + 1 + 1 + 1 + 1 + 1です。"),
        (
            "A tank holds 50 litres of brine. The amount of water that is left in it would be",
            "タンクには塩水が50リットル入っています。そこに残る水の量は",
        ),
        ("The one of the following that is the capital of France is", "次のうちフランスの首都であるものは"),
        ("He or she walks 3-4 km at 2 m/s and/or rests.", "その人は秒速2メートルで3〜4キロ歩くか、休みます。"),
    ],
)
def test_what_only_looks_like_a_fault_is_no_finding(source, translation):
    assert check(source, translation) == []


STORY = (
    "The mill opened in 1917 and had 340 workers. What did they make there? It stood by the river for many years, and "
    "the town grew around it. Few of the people who live there now remember how the first winter of 1917 went. "
    "More than 20 of them came to the show at the old hall, which is 10 miles away from the station."
)
TOLD = (
    "工場は1917年に開業し、340人の労働者がいました。そこで何を作っていたのでしょうか？工場は長年川のそばに立ち、"
    "町はその周りに広がりました。いま住んでいる人で、1917年の最初の冬を覚えている人はわずかです。"
    "そのうち20人以上が、駅から16キロ離れた古い公会堂での展示に来ました。"
)


@pytest.mark.parametrize(
    ("changes", "kinds"),
    [
        ({}, []),
        ({"340人": "430人"}, ["error"]),
        ({"340人": "34人"}, ["error"]),
        ({"1917年の": "1971年の"}, ["error"]),
        ({"1917年の": "1971年の", "長年": "12か月も長年"}, ["error"]),
        ({"340人の": "多くの", "古い": "築75年の"}, ["doubt"]),
    ],
)
def test_in_a_paragraph_a_number_is_an_error_only_in_the_place_of_another(changes, kinds):
    translation = TOLD
    for old, new in changes.items():
        translation = translation.replace(old, new)
    assert [one.kind for one in check(STORY, translation)] == kinds
