"""Users, signing in, API tokens, and limits on strangers."""
