"""The Django apps. Each imports only those before it: accounts, jobs, library, indexing, search."""
