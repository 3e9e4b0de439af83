"""A model as SQL, Python or ONNX. Every exporter handles just the two `forms`."""
