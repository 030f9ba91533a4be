"""The HTTP server. It keeps nothing that the database does not have."""
