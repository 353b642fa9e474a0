"""From frames to findings: the pipeline and its store."""
