"""Measures the fidelity, privacy and efficiency of speech anonymizers."""

import os

# ONNX Runtime reads this once, as it starts, here or in a pipeline that we launch.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
