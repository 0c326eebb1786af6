from translation_pipeline.text import MaskedSubstrings, Segment

SEGMENT = Segment('Call get_weather with [1], and return "Even", not Evenly or 1.', ("[1]",))


def test_whole_substrings_are_masked_and_come_back():
    masked = MaskedSubstrings(SEGMENT, ["Even", "get_weather", "get", "1", ""])
    assert masked.segment == Segment(
        'Call [1] with [2], and return "[3]", not Evenly or [4].', ("[1]", "[2]", "[3]", "[4]")
    )
    assert (
        masked.restore("[2]で[1]を呼び、[4]でなく「[3]」を返す。") == "[1]でget_weatherを呼び、1でなく「Even」を返す。"
    )


def test_a_reply_must_hold_each_placeholder_once():
    masked = MaskedSubstrings(SEGMENT, ["Even"])
    assert masked.restore("[1]を返す。") is None
    assert masked.restore("[1]と[2]と[2]を返す。") is None


def test_a_shorter_substring_is_masked_where_the_longer_one_ends_within_a_word():
    masked = MaskedSubstrings(Segment("Run 10 miles in 10 m steps."), ["10 m", "10"])
    assert masked.segment.text == "Run [1] miles in [2] steps."
