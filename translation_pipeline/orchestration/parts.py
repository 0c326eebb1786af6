"""The check `all_parts`. Of a check with partitions, an asset's overview shows only the part that was launched last."""

import dagster as dg

from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline.units import some

_CHECK = "all_parts"
_TICK_SECONDS = 5


def failed_parts(instance: dg.DagsterInstance, output: dg.AssetKey, parts: int) -> list[str]:
    """Those whose last run failed or was cancelled."""
    keys = [str(index) for index in range(parts)]
    statuses = instance.get_status_by_partition(output, keys, dg.StaticPartitionsDefinition(keys)) or {}
    return [key for key in keys if (status := statuses.get(key)) and status.name == "FAILED"]


def parts_definitions(corpus: Corpus, parts: int) -> dg.Definitions:
    output = corpus.key("translations")

    @dg.asset_check(asset=output, name=_CHECK, description="No part's last run has failed.")
    def check(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
        failed = failed_parts(context.instance, output, parts)
        return dg.AssetCheckResult(passed=not failed, description=_described(failed))

    @dg.sensor(
        name=corpus.name(_CHECK),
        minimum_interval_seconds=_TICK_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description=f"Updates the check {_CHECK}, which a run that fails or is killed does not reach.",
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        failed = failed_parts(context.instance, output, parts)
        # Each new run and each materialization puts the last result out of view.
        entries = [record.asset_entry for record in context.instance.get_asset_records([output])]
        seen = repr([failed, *((one.last_run_id, one.last_materialization_storage_id) for one in entries)])
        if seen == context.cursor or not (failed or context.cursor):
            return dg.SkipReason("No part has failed or been repaired since the last result.")
        result = dg.AssetCheckEvaluation(output, _CHECK, passed=not failed, description=_described(failed))
        return dg.SensorResult(asset_events=[result], cursor=seen)

    return dg.Definitions(asset_checks=[check], sensors=[sensor])


def _described(failed: list[str]) -> str:
    return f"Failed: part {some(failed)}. Materialize each again." if failed else "No part has failed."
