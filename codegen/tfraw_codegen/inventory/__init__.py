"""The members of a build or of a TensorFlow, for `tfraw api` and `tfraw diff`."""
