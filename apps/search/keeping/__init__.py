"""What outlasts a search: shortlists, saved searches and exports."""
