"""Local Piper voices, run on ONNX Runtime."""
