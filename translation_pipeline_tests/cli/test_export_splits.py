"""A source's card decides the splits and the default config."""

import json

import pyarrow.parquet as pq
import pytest
import yaml

from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences

pytestmark = pytest.mark.slow
FILES = ["a.parquet", "train_hard.parquet", "more/a.parquet", "more/dev.parquet"]
HELD_OUT = [{"split": "train", "path": "a.*"}, {"split": "test", "path": ["./train_*"]}]
MAIN, MORE = {"train": [0], "test": [1]}, {"train": [2], "validation": [3]}


def dataset(project, configs):
    for number, name in enumerate(FILES):
        project.shard(name, sentences(1, number), id=[number])
    (project.input / "README.md").write_text(f"---\n{yaml.safe_dump({'configs': configs})}---\n")


def exported(project):
    """The ids in each config and split, with a star on the default."""
    project.run()
    ask(project, "export", folder := project.folder / "dataset")

    def ids(paths):
        files = (file for path in ([paths] if isinstance(paths, str) else paths) for file in folder.glob(path))
        return sorted(row["id"] for file in files for row in pq.read_table(file).to_pylist())

    configs = yaml.safe_load((folder / "README.md").read_text().split("---\n")[1])["configs"]
    return {
        one["config_name"] + "*" * one.get("default", False): {
            own["split"]: ids(own["path"]) for own in one["data_files"]
        }
        for one in configs
    }


@pytest.mark.parametrize(
    ("configs", "expected"),
    [
        (
            [
                {"config_name": "more", "data_dir": "more"},
                {"config_name": "b", "default": True, "data_files": HELD_OUT},
            ],
            {"b*": MAIN, "more": MORE},
        ),
        ([{"config_name": "default", "data_files": HELD_OUT}], {"default": MAIN, "unlisted": MORE}),
        (
            [{"config_name": "all", "data_files": "**"}, {"config_name": "b", "data_files": HELD_OUT}],
            {"default": {"train": [0, 2, 3], "test": [1]}, "all": {"train": [0, 1, 2, 3]}, "b": MAIN},
        ),
    ],
)
def test_the_cards_configs_are_the_exports(project, configs, expected):
    dataset(project, configs)

    assert exported(project) == expected


def test_a_folder_within_a_dataset_has_its_card(project):
    files = [{"split": "dev", "path": "a.parquet"}, {"split": "train", "path": "dev.parquet"}]
    dataset(project, [{"config_name": "more", "data_dir": "more", "data_files": files}])
    project.set(input="corpus/more")

    assert exported(project) == {"default": {"dev": [2], "train": [3]}}


def test_llama_factorys_train_is_the_default_configs(project):
    dataset(project, [{"config_name": "more", "data_dir": "more"}, {"config_name": "default", "data_files": HELD_OUT}])
    for name in FILES:
        project.shard(name, question=sentences(1), answer=sentences(1, 1), id=[0])
    project.set(columns=["question", "answer"])

    exported(project)

    described = json.loads((project.folder / "dataset/dataset_info.json").read_text())
    assert {name: entry["file_name"].removesuffix("-00000-of-00001.parquet") for name, entry in described.items()} == {
        "train": "data/train",
        "test": "data/test",
        "more_train": "data/more/train",
        "more_validation": "data/more/validation",
    }


def test_init_takes_the_default_config_of_a_folder(project, monkeypatch):
    dataset(
        project,
        [{"config_name": "main", "data_dir": "more"}, {"config_name": "b", "default": True, "data_files": HELD_OUT}],
    )
    (new := project.folder / "new").mkdir()
    monkeypatch.chdir(new)

    call(project, "init", "--input", project.input)

    written = yaml.safe_load((new / "translation.yaml").read_text())
    project.set(include=written["include"], exclude=written["exclude"])
    assert exported(project) == {"default": MAIN}


@pytest.mark.parametrize(
    "configs", ["[{data_files: a}]", "[a", "[{config_name: a, data_files: [{split: ../a, path: a}]}]"]
)
def test_configs_that_cannot_be_read_are_not_guessed(project, configs):
    project.shard("a.parquet", sentences(1))
    (project.input / "README.md").write_text(f"---\nconfigs: {configs}\n---\n")
    project.run()

    refused = call(project, "export", project.folder / "dataset")

    assert refused.exit_code == 2 and "README.md cannot be read" in " ".join(refused.stderr.split())
