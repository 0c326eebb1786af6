"""How a whole translation is divided like its source."""
