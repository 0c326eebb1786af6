"""How a stage's questions reach its server, and their answers the memory."""
