"""The output as the record: a written translation stands until its source or its recipe changes, or the user asks."""
