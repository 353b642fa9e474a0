"""From an inspection to the crew's list: the review page, the report and the exports."""

from insulator_inspect.report.outputs import write_outputs

__all__ = ["write_outputs"]
