"""The recipe for the bundled starter model."""
