"""What the headers declare, free of libclang."""
