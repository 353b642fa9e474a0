"""From frames to findings: the pipeline and its store."""

from insulator_inspect.inspection.pipeline import Inspection, Status

__all__ = ["Inspection", "Status"]
