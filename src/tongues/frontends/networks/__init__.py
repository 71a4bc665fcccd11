"""Building int8 ONNX graphs from published weights, and keeping them."""
