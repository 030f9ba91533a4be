"""A client for the HTTP API, and a player that checks everything the server tells it."""
