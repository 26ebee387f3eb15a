"""The topic network, which encodes the state, the instruction and each option apart. It is all of starter-1."""
