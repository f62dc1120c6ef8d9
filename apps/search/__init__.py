"""The search loop: pages, API and command line."""
