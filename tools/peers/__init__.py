"""The model files of llama.cpp, which bench/ compares the portable engine with."""
