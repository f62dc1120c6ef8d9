"""The Django apps. Each imports only earlier ones: accounts, jobs, library, indexing, search, evaluation."""
