package tfraw;

/** Keeps an object that was found usable from being released, until this is closed. */
record Pin(Life life) implements AutoCloseable {
    @Override public void close() { life.owner.letGo(); }
}
