"""Add-ons: small libraries and tables that share a build's types, and can be loaded into a running process."""
