"""Short ways to common jobs. They stand on the generated classes, and raise on errors."""
