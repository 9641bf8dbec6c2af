"""What generated code stands on. Nothing here is public."""
