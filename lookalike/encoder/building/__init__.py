"""From published weights to the folder that `Encoder` loads. Only a process that builds imports this."""
