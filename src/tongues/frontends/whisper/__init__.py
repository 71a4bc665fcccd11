"""Whisper as a front end, on ONNX Runtime."""
