"""Python behaviour that rules add to generated classes. A generated member wins over one of the same name here."""
