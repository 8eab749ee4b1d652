"""Audio input and output: devices, files, mixing and echo cancellation."""
