import dagster as dg
import pytest
from markdown_it import MarkdownIt

from translation_pipeline.orchestration.building import build_definitions
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline_tests.cli.commands import mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate


def job_of(project):
    return build_definitions([Corpus(project.file)]).resolve_job_def("translate")


def shown(result, asset):
    return {key: one.value for key, one in result.asset_materializations_for_node(asset)[0].metadata.items()}


def test_every_asset_has_a_description_and_kinds(project):
    specs = build_definitions([Corpus(project.file)]).resolve_all_asset_specs()

    assert {spec.key.to_user_string() for spec in specs} == {"source_shards", "draft", "refined", "translations"}
    assert all(spec.description and spec.kinds for spec in specs)


def test_the_assets_show_throughput_schema_checks_the_servers_log_and_a_plain_preview(project):
    project.add_refiner()
    project.set_server(env={"HF_TOKEN": "hf_very_secret"})
    hostile = "A | cell with ![a picture](x.png) and <b>bold</b> words."
    project.shard("a.parquet", [hostile, *mixed_texts(project)])

    result = job_of(project).execute_in_process()

    source, draft, output = (shown(result, asset) for asset in ("source_shards", "draft", "translations"))
    assert (source["rows_to_translate"], source["why"]) == (7, {"a.parquet": "no output yet"})
    assert draft["generation_tokens"] == sum(reply["completion_tokens"] for reply in project.server.events("reply"))
    assert draft["generation_tokens_per_second"] > 0 and output["generation_tokens_per_second"] > 0
    assert "loading with the key" in draft["server_log_0_end"] and "hf_very_secret" not in str(draft)
    assert (output["dagster/row_count"], output["rows_failed"]) == (7, 1)
    columns = {column.name: column for column in output["dagster/column_schema"].columns}
    assert list(columns) == list(project.rows()[0]) and columns["text_ja"].description
    preview = MarkdownIt().enable("table").render(output["preview"])
    assert "<td>A | cell with ![a picture](x.png) and &lt;b&gt;bold&lt;/b&gt; words.</td>" in preview.replace(
        ' style="text-align:left"', ""
    )
    assert translate(sentences(1)[0]) in preview and ">draft</th>" in preview
    checks = {check.check_name: check for check in result.get_asset_check_evaluations()}
    assert all(check.passed for check in checks.values()) and len(checks) == 3
    assert checks["failed_share"].metadata["share"].value == pytest.approx(1 / 7)


def test_typed_run_config_overrides_single_keys(project):
    project.shard("a.parquet", sentences(1))
    job = job_of(project)

    def config(seqs):
        return {"resources": {"settings": {"config": {"draft": {"server": {"max_num_seqs": seqs}}}}}}

    assert shown(job.execute_in_process(config(3)), "draft")["slots"] == 3
    with pytest.raises(dg.DagsterInvalidConfigError):
        job.execute_in_process(config("many"))


def test_a_run_with_nothing_to_do_keeps_the_preview_and_the_scores(project):
    project.add_scorer()
    project.shard("a.parquet", sentences(2))

    first, second = (shown(job_of(project).execute_in_process(), "translations") for _ in range(2))

    assert second["shards_written"] == 0 and "generation_tokens_per_second" not in second
    assert all(first[key] == second[key] for key in ("preview", "score_distribution", "score_lowest_rows"))
