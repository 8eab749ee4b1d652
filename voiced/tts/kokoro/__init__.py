"""Kokoro voices, run on ONNX Runtime."""
