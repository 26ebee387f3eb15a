"""What bench/passes.mjs compares the portable engine with."""
