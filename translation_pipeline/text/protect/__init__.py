"""What is not prose, and how it is kept from the model."""
