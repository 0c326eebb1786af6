"""What an operator asks of a corpus: the cost before, the state between runs and the quality after."""
