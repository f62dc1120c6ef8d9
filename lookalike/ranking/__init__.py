"""From a query, rounds of feedback and λ to a ranked list."""
