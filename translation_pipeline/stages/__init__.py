"""The work of a run: survey, draft, refine, publish."""
