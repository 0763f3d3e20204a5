"""`players` sit at `targets` over `connections`, and `measurement` times a period of their play."""
