"""The Django apps. The import contract in pyproject.toml says which may use which."""
