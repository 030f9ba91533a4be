"""All SQL: tables, transactions, the two dialects, appending, reading and the read models."""
