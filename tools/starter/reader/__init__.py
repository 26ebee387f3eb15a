"""The reader, a cross-encoder that sees a passage and a question together."""
