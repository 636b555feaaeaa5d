"""Language models on QCircuitBench: prompts, sources of answers, grading and fine-tuning."""
