"""Our speed beside Ultralytics YOLO26n's, in one run: `python -m benchmarks.speed PHOTOS`."""
