"""Puts each corpus's assets, job and sensor together."""

from typing import Any

import dagster as dg

from translation_pipeline.orchestration.assets import build_assets
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline.orchestration.parts import parts_definitions
from translation_pipeline.orchestration.resource import settings_resource
from translation_pipeline.orchestration.sensor import build_sensor


def build_definitions(corpora: list[Corpus]) -> dg.Definitions:
    parts = [dg.Definitions(executor=dg.in_process_executor), *map(_definitions_of, corpora)]
    return dg.Definitions.merge(*parts)


def _definitions_of(corpus: Corpus) -> dg.Definitions:
    parts = settings.parts if (settings := corpus.settings()) else None
    assets = build_assets(corpus, parts)
    job: Any = dg.define_asset_job(corpus.name("translate"), assets, description=f"Translates as {corpus.path} says.")
    own = dg.Definitions(
        assets=assets,
        jobs=[job],
        sensors=[build_sensor(corpus, job, parts)],
        resources={corpus.name("settings"): settings_resource(corpus.path)},
    )
    return dg.Definitions.merge(own, parts_definitions(corpus, parts)) if parts else own
