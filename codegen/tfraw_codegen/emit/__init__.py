"""The emitters. Each turns the call plans into one kind of output."""
