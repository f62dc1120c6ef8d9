"""Speed and quality measurements, each run as `python -m benchmarks.<name>`."""
