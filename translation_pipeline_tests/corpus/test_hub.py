"""The real `huggingface_hub`, against a local server."""

import io
import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from huggingface_hub import DatasetCard, HfApi, constants, file_download, hf_api

from translation_pipeline.errors import SettingsError, StorageError
from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.hub import Hub
from translation_pipeline_tests.scripted.pseudo_japanese import translate

CARD = b"""---
license: mit
configs:
- {config_name: hard, data_files: [{split: train, path: hard/train-*}]}
- {config_name: main, data_files: [{split: train, path: main/train-*}, {split: test, path: main/test*}]}
---
"""


def parquet(texts):
    pq.write_table(pa.table({"text": texts}), stream := io.BytesIO())
    return stream.getvalue()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = Hub()
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    for module in (constants, file_download):  # older versions keep a copy
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(module, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "assets"), raising=False)
    monkeypatch.setattr(hf_api, "api", HfApi())
    monkeypatch.delenv("HF_TOKEN", raising=False)
    files = {
        "README.md": CARD,
        "main/train-00000-of-00001.parquet": parquet(sentences(3)),
        "main/test.jsonl": json.dumps({"text": sentences(1, 3)[0]}).encode(),
        "hard/train-00000-of-00001.parquet": parquet(sentences(2, 10)),
    }
    server.first = server.commit("lab/sums", files)
    yield server
    server.shutdown()
    server.server_close()


def test_a_subset_goes_from_the_hub_to_an_export_that_names_it(project, hub):
    project.set(input="hf://datasets/lab/sums/main")

    assert project.run().rows.ok == 4
    summary = ask(project, "export", folder := project.folder / "dataset", "--keep-source")

    assert (summary["splits"], summary["licence"]) == ({"test": 1, "train": 3}, "mit")
    card = DatasetCard.load(folder / "README.md")
    assert card.data.source_datasets == ["lab/sums"] and card.data.license == "mit" and hub.first in card.text
    (test,) = sentences(1, 3)
    assert pq.read_table(next(folder.glob("data/test*"))).to_pylist() == [{"text": translate(test), "text_en": test}]
    assert not any(path.startswith("hard") for path in hub.downloads)


def test_a_finished_corpus_is_not_downloaded_again_and_a_pinned_one_ignores_new_commits(project, hub, tmp_path):
    project.set(input="hf://datasets/lab/sums/main")
    project.run()
    shutil.rmtree(tmp_path / "assets")
    hub.downloads.clear()

    assert project.run().shards.written == 0 and not hub.downloads

    hub.commit("lab/sums", {"main/train-00000-of-00001.parquet": parquet(sentences(3) + sentences(1, 20))})
    project.set(input=f"hf://datasets/lab/sums@{hub.first}/main")
    assert project.run().shards.written == 0
    project.set(input="hf://datasets/lab/sums/main")
    assert project.run().rows.ok == 5 and project.server.asked(life=2) == sentences(1, 20)


def test_init_takes_a_datasets_name_and_pins_its_revision(project, hub, monkeypatch):
    (folder := project.folder / "new").mkdir()
    monkeypatch.chdir(folder)

    printed = call(project, "init", "--input", "lab/sums").stdout

    written = yaml.safe_load((folder / "translation.yaml").read_text())
    assert written["input"] == f"hf://datasets/lab/sums@{hub.first}" and "subsets hard, main" in printed
    project.set(**{key: written[key] for key in ("input", "include", "columns")})
    assert project.run().rows.ok == 4


def test_a_pinned_corpus_whose_files_are_cached_needs_no_network(project, hub):
    project.set(input=f"hf://datasets/lab/sums@{hub.first}/main")
    project.run()
    hub.shutdown()
    hub.server_close()
    hub.commits.clear()
    project.set(output="offline")

    assert project.run().rows.ok == 4
    summary = ask(project, "export", project.folder / "dataset")
    assert (summary["licence"], summary["source"]["revision"]) == ("mit", hub.first)


def test_the_card_names_the_default_config_and_the_splits(project, hub, monkeypatch):
    card = CARD.replace(b"hard, data_files: [{split: train", b"hard, default: true, data_files: [{split: test")
    hub.commit("lab/sums", {"README.md": card})
    (folder := project.folder / "new").mkdir()
    monkeypatch.chdir(folder)

    call(project, "init", "--input", "lab/sums")

    written = yaml.safe_load((folder / "translation.yaml").read_text())
    project.set(input=written["input"], include=written["include"])
    project.run()
    assert ask(project, "export", project.folder / "dataset")["splits"] == {"test": 2}


def test_a_gated_dataset_needs_a_token(project, hub, monkeypatch):
    hub.token = "hf_test"
    project.set(input="hf://datasets/lab/sums/main/test.jsonl")

    with pytest.raises(SettingsError, match="HF_TOKEN"):
        project.run()
    monkeypatch.setenv("HF_TOKEN", hub.token)
    assert project.run().rows.ok == 1


@pytest.mark.parametrize("place", ["lab/none", "lab/sums@v9", "lab/sums/none"])
def test_what_the_hub_lacks_is_named(project, hub, place):
    project.set(input=f"hf://datasets/{place}")

    with pytest.raises(SettingsError, match=place):
        project.run()


def test_a_hub_that_is_down_is_a_clear_error(project, hub, monkeypatch, free_port):
    monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{free_port}")
    project.set(input="hf://datasets/lab/sums")

    with pytest.raises(StorageError, match="Cannot reach hf://datasets/lab/sums"):
        project.run()
