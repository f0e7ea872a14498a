"""Finding a given shape: level lines, codes, the NFA search and verification."""
