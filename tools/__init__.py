"""Python that makes kev-serve's fixtures and its starter model. Nothing here is needed to run kev-serve."""
