"""A server's life. This file imports nothing, so that the supervisor starts fast."""
