"""Live tables: requests, the commit that stores them, sealed seeds and deadlines."""
