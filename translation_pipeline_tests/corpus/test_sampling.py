from collections import Counter

from translation_pipeline.corpus.sampling import first_rows, random_rows

SIZES = {"a": 1000, "empty": 0, "b": 3000, "c": 1}


def places(rows):
    return {(name, number) for name, numbers in rows.items() for number in numbers}


def test_a_sample_follows_the_shards_sizes_and_reaches_their_ends():
    rows = random_rows(SIZES, 400, seed=0)

    quarters = Counter((name, number // 1000) for name, number in places(rows) if name != "c")
    assert len(places(rows)) == 400 and len(quarters) == 4 and all(70 < count < 130 for count in quarters.values())


def test_the_seed_alone_decides_and_a_larger_sample_holds_a_smaller():
    small = places(random_rows(SIZES, 20, seed=3))

    assert small == places(random_rows(dict(reversed(SIZES.items())), 20, seed=3))
    assert small < places(random_rows(SIZES, 200, seed=3)) and small != places(random_rows(SIZES, 20, seed=4))


def test_asking_for_more_than_there_is_gives_every_row():
    sizes = {"a": 2, "empty": 0, "b": 1}

    assert random_rows(sizes, 9, seed=0) == first_rows(sizes, 9) == {"a": [0, 1], "b": [0]}
    assert random_rows({}, 9, seed=0) == {} and first_rows(sizes, 1) == {"a": [0]}
