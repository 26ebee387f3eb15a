"""Twins: Core ML packages with the graph of a published Kev package and other weights. Their answers mean nothing."""
