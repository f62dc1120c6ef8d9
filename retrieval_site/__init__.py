"""Settings, URLs, the server and the console script: wiring only."""
