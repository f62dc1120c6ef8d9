"""What one decoding of a picture gives: embeddings, colours and visual words."""
