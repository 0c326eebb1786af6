"""A real Triton server and real PyTriton. What would need a GPU behind them is scripted."""

import json
import os
import shutil
import signal
import sysconfig
import urllib.request

import pytest

from translation_pipeline.errors import ServerError
from translation_pipeline.serving.supervision.record import records_folder
from translation_pipeline_tests.project import CLI, SCRIPTED, sentences, wait_for
from translation_pipeline_tests.real_engines.programs import ROOT, TRITON, listening_addresses, running
from translation_pipeline_tests.scripted.pseudo_japanese import translate
from translation_pipeline_tests.serving.engine_settings import use_engine

pytestmark = pytest.mark.engines
URL, KEY = "http://127.0.0.1:8000", "the-residents-key"
TEXTS = sentences(12)


@pytest.fixture
def env(tmp_path_factory, project):
    return {
        "PATH": f"{TRITON}/bin{os.pathsep}{os.environ['PATH']}",
        "LD_LIBRARY_PATH": sysconfig.get_config_var("LIBDIR"),
        "PYTHONPATH": f"{SCRIPTED / 'no_gpu'}{os.pathsep}{SCRIPTED}",
        "PYTRITON_HOME": str(tmp_path_factory.mktemp("p")),  # short, as it holds sockets
        "SCRIPT": str(project.server.path),
    }


@pytest.fixture
def tritonserver(project, env, tmp_path):
    """Its command, with a scripted backend under the name `vllm`."""
    (server,) = TRITON.glob("lib/*/site-packages/pytriton/tritonserver")
    backends = tmp_path / "backends"
    backends.mkdir()
    (backends / "python").symlink_to(server / "backends/python")
    shutil.copytree(SCRIPTED / "triton_backend", backends / "vllm")
    shutil.copy(SCRIPTED / "pseudo_japanese.py", backends / "vllm")
    command = [str(server / "bin/tritonserver"), f"--backend-directory={backends}"]
    use_engine(project, "triton", command=command, env=env)
    project.shard("a.parquet", TEXTS)
    return command


def states():
    request = urllib.request.Request(f"{URL}/v2/repository/index", b"{}", {"Authorization": f"Bearer {KEY}"})
    with urllib.request.urlopen(request) as answer:
        return {model["name"]: model.get("state") for model in json.load(answer)}


def loaded():
    return {name for name, state in states().items() if state in ("READY", "LOADING", "UNLOADING")}


def test_triton_serves_the_repository_that_is_written_for_it(project, tritonserver):
    project.set_server(max_num_seqs=3)

    draft = project.run().stages["draft"]

    assert project.column() == [translate(text) for text in TEXTS]
    assert draft.tokens_counted and draft.generation_tokens == sum(map(len, project.column()))
    assert project.server.events("start")[0]["options"]["max_num_seqs"] == 3
    assert not project.server.living() and not list(records_folder().iterdir())


def test_triton_keeps_to_loopback_and_is_gone_after_a_kill(project, tritonserver):
    project.server.script(delay=60)
    run = project.start(*CLI, "run")
    wait_for(project.server.asked)
    assert listening_addresses() == {"127.0.0.1"}

    os.killpg(run.pid, signal.SIGKILL)

    wait_for(lambda: not (project.server.living() or listening_addresses()), 15)


def test_a_text_that_triton_finds_too_long_is_split(project, tritonserver):
    project.server.script(context_chars=200)
    project.shard("a.parquet", [" ".join(TEXTS[:4])])

    assert project.run().rows.ok == 1
    assert len(project.server.asked()) > 2


class TestResident:
    @pytest.fixture(autouse=True)
    def _resident(self, project, tritonserver, env, tmp_path):
        for name in ("theirs", "stocked"):
            model = tmp_path / "models" / name
            (model / "1").mkdir(parents=True)
            (model / "1/model.json").write_text("{}")
            (model / "config.pbtxt").write_text('backend: "vllm"\ninstance_group [{ kind: KIND_MODEL }]')
        flags = [f"--model-repository={tmp_path}/models", "--model-control-mode=explicit", "--load-model=theirs"]
        flags += ["--allow-grpc=false", "--allow-metrics=false", "--http-address=127.0.0.1"]
        flags.append(f"--http-restricted-api=model-repository,inference:Authorization=Bearer {KEY}")
        project.set_server(url=URL, served_model_name="stocked", env={"VLLM_API_KEY": KEY})
        with running(tmp_path / "triton.log", *tritonserver, *flags, port=8000, env=os.environ | env):
            yield

    def test_the_model_is_loaded_for_the_stage_and_gone_when_the_run_returns(self, project):
        project.server.script(unload=2)

        assert project.run().rows.ok == 12

        assert loaded() == {"theirs"}
        assert {request["model"] for request in project.server.events("request")} == {"stocked"}
        assert [event["model"] for event in project.server.events("unloaded")] == ["stocked"]

    def test_a_model_that_others_loaded_is_used_and_left(self, project):
        project.set_server(served_model_name="theirs")

        assert project.run().rows.ok == 12
        assert loaded() == {"theirs"} and len(project.server.events("start")) == 1

    @pytest.mark.parametrize("script", [{"delay": 0.5}, {"start": 5}], ids=["at work", "while loading"])
    def test_the_model_is_unloaded_after_a_kill(self, project, script):
        project.server.script(**script)
        run = project.start(*CLI, "run")
        wait_for(project.server.asked if "delay" in script else lambda: len(project.server.events("start")) == 2)
        assert KEY not in "".join(path.read_text() for path in records_folder().glob("*.json")) + run.printed()

        os.killpg(run.pid, signal.SIGKILL)

        wait_for(lambda: not list(records_folder().iterdir()))
        assert loaded() == {"theirs"} and project.server.events("unloaded")

    @pytest.mark.parametrize(
        ("server", "message"),
        [
            ({}, "(?s)did not load.*the weights are unreadable"),
            ({"served_model_name": "absent"}, "It lists stocked, theirs"),
            ({"env": {"VLLM_API_KEY": "another-key"}}, "refuses the API key"),
        ],
    )
    def test_what_keeps_the_model_from_loading_is_named(self, project, server, message):
        project.server.script(start="die")
        project.set_server(**server)

        with pytest.raises(ServerError, match=message):
            project.run()
        assert loaded() == {"theirs"}


def test_the_pytriton_example_gets_prompts_in_batches_with_their_sampling(project, env):
    command = [str(TRITON / "bin/python"), str(ROOT / "examples/pytriton_tensorrt_llm.py")]
    use_engine(project, "pytriton", command=command, env=env, max_num_seqs=4)
    project.set(draft={"prompt": "few-shot", "template": None, "sampling": {"top_k": 5}})
    project.shard("a.parquet", TEXTS)

    report = project.run()

    assert project.column() == [translate(text) for text in TEXTS]
    assert not report.stages["draft"].tokens_counted
    options, requests = project.server.events("start")[0]["options"], project.server.events("request")
    assert (options["max_batch_size"], options["kv_cache_config"]) == (4, {"enable_block_reuse": False})
    assert requests[0]["sampling"].items() >= {"top_k": 5, "temperature": 0, "stop": ["\n"]}.items()
    assert max(request["batch"] for request in requests) > 1
    assert not project.server.living() and not listening_addresses()
