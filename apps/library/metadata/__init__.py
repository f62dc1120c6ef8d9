"""What tables, sidecars, folder names and people say of each picture, and which of them prevails."""
