"""Dagster's front door: `dagster asset materialize -m translation_pipeline.definitions --select '*'`."""

from translation_pipeline.orchestration.building import build_definitions
from translation_pipeline.orchestration.corpus import corpora

defs = build_definitions(corpora())
