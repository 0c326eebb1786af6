"""The translation memory: each segment's outcome, under a key made of all that shapes it."""

from translation_pipeline.memory.candidate import MAX_TRIES, NO_RUN, PIECEWISE, Candidate, OutcomeStatus
from translation_pipeline.memory.store import Memory

__all__ = ["MAX_TRIES", "NO_RUN", "PIECEWISE", "Candidate", "Memory", "OutcomeStatus"]
