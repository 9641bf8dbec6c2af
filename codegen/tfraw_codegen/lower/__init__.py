"""Lowering: from declarations and rules to one call plan for each function."""
