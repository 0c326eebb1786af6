"""How a run talks to a server."""
