"""Speed comparisons (test_*.py, run by `python -m benchmarks`) and scripts that produce figures."""
