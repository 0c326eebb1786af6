"""Which of two settings is the better."""
