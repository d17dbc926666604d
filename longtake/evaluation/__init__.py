"""Run published question-answering benchmarks, with one memory for each video."""
