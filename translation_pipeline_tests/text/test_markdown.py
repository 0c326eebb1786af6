"""What is translated and what is kept. The stand-in model writes in capitals."""

import pytest

from translation_pipeline.text import Assembled
from translation_pipeline_tests.text.translators import texts, translate

CASES = {
    "nested code": ("- run it\n\n  ```sh\n  make all\n  ```\n", "- RUN IT\n\n  ```sh\n  make all\n  ```\n"),
    "other code": ("see\n\n~~~\nx y\n~~~\n\n    go on\n", "SEE\n\n~~~\nx y\n~~~\n\n    go on\n"),
    "link": ('a [guide](a.md?ref.id=7#top "tip") here', 'A [GUIDE](a.md?ref.id=7#top "tip") HERE'),
    "bold link": ("see **[the map](m.md)** first.", "SEE **[THE MAP](m.md)** FIRST."),
    "image": ("![a cat](cat_(1).png) and <img alt='a dog' src=d>", "![A CAT](cat_(1).png) AND <img alt='A DOG' src=d>"),
    "references": (
        "[one], [two][] or [it][one]\n\n[one]: a\n[two]: b",
        "[ONE][one], [TWO][two] OR [IT][one]\n\n[one]: a\n[two]: b",
    ),
    "table": ("| a b | `c\\|d` |\n|--|--|\n| a b | a b |", "| A B | `c\\|d` |\n|--|--|\n| A B | A B |"),
    "quote": ("> one.\n> two `a\n> b`.\n", "> ONE.\n> TWO `a\n> b`.\n"),
    "anchor": ("## set up {#set-up} ##\nnext\n---", "## SET UP {#set-up} ##\nNEXT\n---"),
    "hard breaks": ("one  \ntwo\\\nthree<br>four", "ONE  \nTWO\\\nTHREE<br>FOUR"),
    "task and alert": ("- [x] done\n\n> [!note]\n> mind it", "- [x] DONE\n\n> [!note]\n> MIND IT"),
    "footnote": ("so[^n].\n\n[^n]: why\n\n    more", "SO[^n].\n\n[^n]: WHY\n\n    MORE"),
    "addresses": (
        "at https://a.io/b_(c)?d=e, me@a.io or ./bin/run.",
        "AT https://a.io/b_(c)?d=e, me@a.io OR ./bin/run.",
    ),
    "inline math": (r"if $a_i*b$, \(x\) or $2x + y$ is \frac{a}{b}", r"IF $a_i*b$, \(x\) OR $2x + y$ IS \frac{a}{b}"),
    "prices": ("pay $5 and $6, or $7-$8 for 9$ each", "PAY $5 AND $6, OR $7-$8 FOR 9$ EACH"),
    "display math": (
        "so\n$$\nab\n\n- cd\n=\n$$\nand\n\\[\nab^2\n\\]",
        "SO\n$$\nab\n\n- cd\n=\n$$\nAND\n\\[\nab^2\n\\]",
    ),
    "environment": ("\\begin{align*}\nab\n\\end{align*}\nok", "\\begin{align*}\nab\n\\end{align*}\nOK"),
    "escaped brackets": (r"\[not math\] at all", r"\[NOT MATH\] AT ALL"),
    "variables": (
        "hi {name}, {{ a.b | c }}, ${x}, %s &amp; :smile:",
        "HI {name}, {{ a.b | c }}, ${x}, %s &amp; :smile:",
    ),
    "words in braces": ("fill {this part here} in", "FILL {THIS PART HERE} IN"),
    "html": (
        '<div class="a">\n<p>one <b>two</b> <code>x y</code></p>\n</div>',
        '<div class="a">\n<p>ONE <b>TWO</b> <code>x y</code></p>\n</div>',
    ),
    "html code": ("<div><pre>\na b\n\nc d\n</pre>ok</div>", "<div><pre>\na b\n\nc d\n</pre>OK</div>"),
    "script": (
        "<script>\nlet a\n\nlet b\n</script>\n<!-- a\n\nb -->\nok",
        "<script>\nlet a\n\nlet b\n</script>\n<!-- a\n\nb -->\nOK",
    ),
    "fence in html": (
        "<details>\n```\na b\n\nc d\n```\n</details>\n\nok",
        "<details>\n```\na b\n\nc d\n```\n</details>\n\nOK",
    ),
    "not for translation": ('a <span translate="no">b c</span> d', 'A <span translate="no">b c</span> D'),
    "vitepress": (
        "::: tip mind it\nso\n:::\n\n<<< @/a b.js\n\n[[toc]]",
        "::: tip MIND IT\nSO\n:::\n\n<<< @/a b.js\n\n[[toc]]",
    ),
    "docusaurus": (":::note[mind it]\nso {/* a b */}\n:::", ":::note[MIND IT]\nSO {/* a b */}\n:::"),
    "mdx imports": (
        "import A from 'a';\nexport const b = {\n\n  c: 1,\n};\n\nimport taxes rose",
        "import A from 'a';\nexport const b = {\n\n  c: 1,\n};\n\nIMPORT TAXES ROSE",
    ),
    "jsx": (
        "<Tabs\n  values={[{a: 'b c'}]}\n>\n<Tab @click=\"go\">one</Tab>\n</Tabs>",
        "<Tabs\n  values={[{a: 'b c'}]}\n>\n<Tab @click=\"go\">ONE</Tab>\n</Tabs>",
    ),
    "indented jsx": (
        "<Tabs>\n  <TabItem>\n\n    one\n\n    ```\n    a b\n    ```\n\n  </TabItem>\n</Tabs>\n\n    c d",
        "<Tabs>\n  <TabItem>\n\n    ONE\n\n    ```\n    a b\n    ```\n\n  </TabItem>\n</Tabs>\n\n    c d",
    ),
    "mkdocs": (
        '!!! note "mind it"\n\n    so\n\n        a b\n\n=== "one"\n    two\n',
        '!!! note "MIND IT"\n\n    SO\n\n        a b\n\n=== "ONE"\n    TWO\n',
    ),
    "not an admonition": ("??? what is this", "??? WHAT IS THIS"),
    "math like prices": ("if $2 + ab$, $3 cm$, $a,$ $2,$ or $n$th", "IF $2 + ab$, $3 cm$, $a,$ $2,$ OR $n$TH"),
    "dollars like math": ("from $5 to 6$, $HOME/$USER, $a,$b", "FROM $5 TO 6$, $HOME/$USER, $A,$B"),
    "mkdocs options": (
        "::: pkg.module\n    options:\n      show_root: true\n\nok",
        "::: pkg.module\n    options:\n      show_root: true\n\nOK",
    ),
    "hugo": (
        '{{< highlight go >}}\na b\n\nc\n{{< /highlight >}}\n{{% note %}}\nsee [it]({{< ref "a b" >}})',
        '{{< highlight go >}}\na b\n\nc\n{{< /highlight >}}\n{{% note %}}\nSEE [IT]({{< ref "a b" >}})',
    ),
    "jekyll": (
        "{% highlight c %}\na b\n{% endhighlight %}\n{% if a %}[so]({{ site.url }}/b){% endif %}\n{: .c}",
        "{% highlight c %}\na b\n{% endhighlight %}\n{% if a %}[SO]({{ site.url }}/b){% endif %}\n{: .c}",
    ),
    "yaml": (
        "---\ntitle: one\nslug: two\nhero:\n  - {text: 'it''s', link: a}\ndescription: >\n  so\nlabel: true\n---\nok",
        "---\ntitle: ONE\nslug: two\nhero:\n  - {text: 'IT''S', link: a}\ndescription: >\n  SO\nlabel: true\n---\nOK",
    ),
    "yaml escapes": ('\ufeff---\ntitle: "a \\"b\\"\\nc" # d\n---\n', '\ufeff---\ntitle: "A \\"B\\"\\nC" # d\n---\n'),
    "invalid yaml": ("---\ntitle: part 1: so\nslug: a\n---\nok", "---\ntitle: PART 1: SO\nslug: a\n---\nOK"),
    "toml": (
        "+++\ntitle = \"one\"\nslug = 'a'\n[b]\nsummary = 'two'\n+++\nok",
        "+++\ntitle = \"ONE\"\nslug = 'a'\n[b]\nsummary = 'TWO'\n+++\nOK",
    ),
    "rules, not front matter": ("---\none\n\n---\ntwo", "---\nONE\n\n---\nTWO"),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("name", CASES)
def test_prose_is_translated_and_the_rest_is_kept(name, line_end):
    source, expected = (text.replace("\n", line_end) for text in CASES[name])
    assert translate(source) == Assembled(expected)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("See **[the map](m.md)** first.", ["See [1]the map[2] first."]),
        ("**Default:** `true`", ["Default:"]),
        ("- `port`: where it listens", ["where it listens"]),
        ("`port` is a number", ["[1] is a number"]),
        ("Use [`a`](b), `c` `d` or **42**.", ["Use [1], [2] or [3]."]),
        ("[**All of it**](a)", ["All of it"]),
        ("See **this.**", ["See [1]this.[2]"]),
        ("She has 2*3=<<2*3=6>>6 and 4*5 more.\n#### 6", ["She has 2*3=[1] and 4*5 more."]),
    ],
)
def test_few_placeholders_are_used(source, expected):
    assert texts(source) == expected


@pytest.mark.parametrize("source", ["", " \n", "```\ncode\n```", "12.5 %", "https://a.io/b", "`a` `b`", "y = 4x + 1"])
def test_nothing_to_translate(source):
    assert texts(source) == []
    assert translate(source) == Assembled(source)


def test_word_like_placeholders_are_set_off_from_words():
    assert texts("a **bold** b X1`c`", placeholder="X{}X") == ["a X1X bold X2X b X1 X3X"]
    assert translate("a [link](b) c`d`", placeholder="X{}X").text == "A [LINK](b) C`d`"
