"""Who vouches for the log: its signing key, its witnesses and its mirrors."""
