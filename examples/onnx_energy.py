"""Runs energy.onnxtxt, a model in which one node is a gpuops graph, in ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnx.parser
import onnxruntime

import gpuops.onnx

model = onnx.parser.parse_model(Path(__file__).with_name("energy.onnxtxt").read_text())
options = onnxruntime.SessionOptions()
options.register_custom_ops_library(gpuops.onnx.library_path())
session = onnxruntime.InferenceSession(model.SerializeToString(), options)

x = np.random.default_rng(0).standard_normal((64, 1024), np.float32)
window = np.hanning(1024).astype(np.float32)
(decibels,) = session.run(None, {"x": x, "window": window})
expected = 10 * np.log10(np.cumsum(abs(np.fft.rfft(x * window)) ** 2, axis=-1))
print("matches NumPy:", np.allclose(decibels, expected, atol=0.01))
