"""Two small linear classifiers. benchmarks/training/train.py makes their weights."""
