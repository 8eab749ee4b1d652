"""Whisper, run on a short window with ONNX Runtime and on the full one with faster-whisper."""
