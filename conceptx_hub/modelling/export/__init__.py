"""Export a pair as one ONNX graph."""
