import pytest

from translation_pipeline.corpus.fingerprints import Fingerprints

SIZE = 300 << 20  # above the size from which a file is only sampled


def fingerprint(folder, size=SIZE, changed_at=None):
    folder.mkdir()
    with (folder / "model.safetensors").open("wb") as file:
        file.truncate(size)
        if changed_at is not None:
            file.seek(changed_at)
            file.write(b"\1" * (512 << 10))
    return Fingerprints(folder / "no-cache").of_weights(folder)


def test_large_weights_are_the_same_in_another_place(tmp_path):
    assert fingerprint(tmp_path / "a") == fingerprint(tmp_path / "b") != fingerprint(tmp_path / "c", SIZE + 1)


@pytest.mark.parametrize("offset", [0, 123_456_789, SIZE - (512 << 10)])
def test_one_small_tensor_that_differs_makes_them_other_weights(tmp_path, offset):
    assert fingerprint(tmp_path / "a") != fingerprint(tmp_path / "b", changed_at=offset)
