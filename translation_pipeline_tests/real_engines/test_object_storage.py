"""Input and output on a real S3 server, SeaweedFS."""

import json
import os
import shutil

import dagster as dg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import fs

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.errors import SettingsError, StorageError
from translation_pipeline.orchestration.building import build_definitions
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline_tests.project import CLI, MATERIALIZE, sentences, wait_for
from translation_pipeline_tests.real_engines.programs import running
from translation_pipeline_tests.runs import unopened_run
from translation_pipeline_tests.scripted.pseudo_japanese import translate

pytestmark = pytest.mark.engines
ENDPOINT, KEY_ID, SECRET = "http://127.0.0.1:8333", "test-key-id", "test-secret-not-real"


@pytest.fixture(scope="module")
def s3(own_network, _programs_on_path, tmp_path_factory, module_patch):
    folder = tmp_path_factory.mktemp("s3")
    identity = {"name": "test", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        module_patch.delenv(name)
    env = {"EC2_METADATA_DISABLED": "true", "ENDPOINT_URL": ENDPOINT, "DEFAULT_REGION": "us-east-1"}
    for name, value in (env | {"ACCESS_KEY_ID": KEY_ID, "SECRET_ACCESS_KEY": SECRET}).items():
        module_patch.setenv(f"AWS_{name}", value)
    flags = [f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3", f"-s3.config={folder}/s3.json"]
    flags += ["-master.volumeSizeLimitMB=16", "-volume.max=100", "-master.telemetry=false"]
    with running(folder / "log", "weed", "server", *flags, port=8333, cwd=folder):
        yield fs.S3FileSystem(
            access_key=KEY_ID, secret_key=SECRET, endpoint_override=ENDPOINT, allow_bucket_creation=True
        )


@pytest.fixture
def bucket(s3, project):
    name = f"test-{os.urandom(4).hex()}"
    s3.create_dir(name)
    project.set(input=f"s3://{name}/corpus", output=f"s3://{name}/translated/", memory="memory")
    return name


def upload(s3, path, texts):
    pq.write_table(pa.table({"text": texts}), path, filesystem=s3)


def test_the_job_reads_and_writes_a_bucket_and_reports_there(project, s3, bucket):
    texts = sentences(5)
    upload(s3, f"{bucket}/corpus/a.parquet", texts[:3])
    with s3.open_output_stream(f"{bucket}/corpus/more shards/b.jsonl") as stream:
        stream.write("".join(json.dumps({"text": text}) + "\n" for text in texts[3:]).encode())

    status, printed = project.call(*MATERIALIZE)

    assert status == 0, printed
    table = pq.read_table(f"{bucket}/translated", filesystem=s3)
    assert table["text_ja"].to_pylist() == [translate(text) for text in texts]
    output = Folder(f"s3://{bucket}/translated")
    html, report = (file.name for file in output.list("_runs"))
    shards = [file.name for file in output.list() if not file.name.startswith(("_runs", "_metrics"))]
    assert html.endswith(".html") and shards == ["a.parquet", "more shards/b.parquet"]
    assert json.loads(output.open(report).read())["rows"]["ok"] == 5
    assert SECRET not in printed and not project.output.exists()
    assert project.call(*CLI, "status")[0] == 0


def test_with_the_memory_lost_only_new_and_changed_shards_are_translated(project, s3, bucket):
    for number, name in enumerate("ab"):
        upload(s3, f"{bucket}/corpus/{name}.parquet", sentences(3, first=3 * number))
    project.run()
    shutil.rmtree(project.folder / "memory")

    assert project.run().stages["draft"].server_starts == 0

    upload(s3, f"{bucket}/corpus/b.parquet", changed := sentences(2, first=10))
    upload(s3, f"{bucket}/corpus/c.parquet", new := sentences(2, first=20))

    assert project.run().rows.ok == 7
    assert sorted(project.server.asked(life=2)) == sorted(changed + new)


def test_a_shard_that_is_replaced_at_once_by_one_of_its_size_is_noticed(project, s3, bucket):
    folder, stamps = Folder(f"s3://{bucket}/corpus"), set()
    for content in ("one", "two", "six"):
        folder.write("a.jsonl", content)
        stamps.add(folder.list()[0].stamp)

    assert len(stamps) == 3


def test_a_shard_that_is_rewritten_and_restored_is_never_done_with_other_rows(project, s3, bucket):
    path, texts = f"{bucket}/corpus/a.parquet", list(map(str, range(10)))
    upload(s3, path, texts)
    with unopened_run(project) as run:
        run.open()
        upload(s3, path, texts[:2])
        run.publish()
    upload(s3, path, texts)

    assert "replaced during the run" in run.scan.problems_message
    assert project.run().rows.total == 10


def test_one_object_is_an_input_earlier_output_is_recast_and_other_objects_are_kept(project, s3, bucket):
    files = Folder(f"s3://{bucket}")
    for name, content in {"a.json": '[{"text": "1", "tag": null}]', "b.csv": "text,tag\n2,x\n"}.items():
        files.write(f"corpus/{name}", content)
        project.set(input=f"s3://{bucket}/corpus/{name}")
        assert project.run().status == "succeeded"
    assert pq.read_table(f"{bucket}/translated", filesystem=s3)["tag"].to_pylist() == [None, "x"]

    files.write("translated/b.parquet", "my notes")

    assert "move it away" in project.run().error
    assert files.open("translated/b.parquet").read() == b"my notes"


def test_the_sensor_sees_shards_land(project, s3, bucket):
    project.set(sensor={"settle_seconds": 0})
    sensor = build_definitions([Corpus(project.file)]).resolve_sensor_def("new_shards")
    with dg.instance_for_test() as instance:
        context = dg.build_sensor_context(instance=instance)
        for name in "ab":
            assert isinstance(sensor(context), dg.SkipReason)
            upload(s3, f"{bucket}/corpus/{name}.parquet", sentences(1))
            wait_for(lambda: isinstance(sensor(context), list))
            assert isinstance(sensor(context), dg.SkipReason)


def test_a_write_that_fails_leaves_nothing(bucket):
    folder = Folder(f"s3://{bucket}/translated")

    with pytest.raises(RuntimeError), folder.create("a.parquet") as stream:
        stream.write(b"half")
        raise RuntimeError

    assert not folder.list()


def test_a_wrong_address_or_key_is_named(project, s3, bucket, monkeypatch):
    with pytest.raises(SettingsError, match="corpus is not a folder"):
        project.run()

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another-secret")
    with pytest.raises(StorageError, match=f"Cannot use s3://{bucket}"):
        project.run()


def test_a_key_in_the_address_is_refused_and_not_repeated(project, bucket):
    project.set(input=f"s3://{KEY_ID}:{SECRET}@{bucket}/corpus")

    with pytest.raises(SettingsError, match="keys") as refusal:
        project.run()
    assert SECRET not in str(refusal.value)
