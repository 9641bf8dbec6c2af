"""Works out the request behind a build of tfraw 0.1.0, which recorded only a checksum of it."""
