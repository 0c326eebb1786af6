import dagster as dg
import pytest
from markdown_it import MarkdownIt

from translation_pipeline.orchestration.building import build_definitions
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline_tests.cli.commands import FLAGGED, mixed_texts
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


@pytest.mark.parametrize("fault", ["truncated", "failed rows", "out of time"])
def test_a_part_that_failed_is_not_materialized_and_hides_behind_no_other(project, fault):
    project.set(parts=2)
    project.shard("large.parquet", sentences(9))
    small = project.shard("small.parquet", sentences(1, first=20))
    project.server.script(
        *{
            "failed rows": [{"contains": "week 20", "reply": ""}],
            "out of time": [{"contains": "week 20", "do": "hang"}],
        }.get(fault, [])
    )
    if fault == "truncated":
        small.write_bytes(small.read_bytes()[:-20])
    limit = {"resources": {"settings": {"config": {"max_gpu_minutes": 0.005} if fault == "out of time" else {}}}}

    with dg.DagsterInstance.ephemeral() as instance:
        bad = job_of(project).execute_in_process(limit, instance, partition_key="1", raise_on_error=False)
        good = job_of(project).execute_in_process(instance=instance, partition_key="0")

        assert not bad.success and instance.get_materialized_partitions(dg.AssetKey("translations")) == {"0"}
    failed = {one.partition for one in bad.get_asset_check_evaluations() if not one.passed}
    assert failed == (set() if fault == "out of time" else {"1"})
    (overall,) = (one for one in good.get_asset_check_evaluations() if one.check_name == "all_parts")
    assert not overall.passed and "part 1" in overall.description
    output = shown(good, "translations")
    assert (output["dagster/partition_row_count"], output["dagster/row_count"]) == (9, 9 + (fault == "failed rows"))


def test_an_idle_part_shows_no_other_parts_rows(project):
    project.set(parts=2)
    project.shard("a.parquet", sentences(2))

    previews = [
        "preview" in shown(job_of(project).execute_in_process(partition_key=key), "translations") for key in "01"
    ]

    assert previews == [True, False]


def test_the_flagged_share_lists_what_it_counts_and_an_idle_runs_report_leads_to_the_rows(project):
    project.shard("a.parquet", [*mixed_texts(project), "Which word rhymes with cat?"])
    project.run()

    result = job_of(project).execute_in_process()

    (check,) = (one for one in result.get_asset_check_evaluations() if one.check_name == "flagged_share")
    assert check.metadata["rows"].value == sum(check.metadata["rows_by_shard"].value.values()) == 1
    report = MarkdownIt().enable("table").render(shown(result, "translations")["report"])
    assert f"<td>{FLAGGED}</td>" in report and "<td>Which word rhymes with cat?</td>" in report
