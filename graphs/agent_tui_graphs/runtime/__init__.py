"""Sessions, storage and the engine that runs graphs."""
