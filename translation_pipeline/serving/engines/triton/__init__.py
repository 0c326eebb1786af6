"""Triton Inference Server: with its vLLM backend, or behind PyTriton."""
