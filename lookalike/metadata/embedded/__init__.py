"""What a picture's own file says of it."""
