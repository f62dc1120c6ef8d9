"""Training the Portmanteau labeller."""
