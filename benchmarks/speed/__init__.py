"""`make bench`: the pipeline side by side with its peers and its engines."""
