"""Pictures in, `Detections` out."""

from insulator_inspect.detect.detector import Detector

__all__ = ["Detector"]
