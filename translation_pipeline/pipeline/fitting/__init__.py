"""What a run works out about a stage's model where the settings do not say, and what it records of it."""
