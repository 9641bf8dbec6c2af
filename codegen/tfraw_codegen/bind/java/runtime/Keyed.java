package tfraw;

import java.util.*;

/** What maps and sets share. */
public abstract class Keyed<K> extends Container {
    Keyed(Type type) { super(type); }

    /** A copy of the keys. */
    abstract List<K> keys$();

    /** False for an object of another class than the keys. */
    abstract boolean has$(Object key);

    abstract void erase$(K key);

    /** Walks the keys that it had at the start. */
    final Set<K> keys() {
        return new AbstractSet<>() {
            @Override public int size() { return Keyed.this.size(); }
            @Override public boolean contains(Object key) { return has$(key); }

            @Override
            @SuppressWarnings("unchecked")
            public boolean remove(Object key) {
                boolean had = has$(key);
                if (had) erase$((K) key);
                return had;
            }

            @Override
            public Iterator<K> iterator() {
                Iterator<K> keys = keys$().iterator();
                return new Iterator<>() {
                    private K last;

                    @Override public boolean hasNext() { return keys.hasNext(); }
                    @Override public K next() { return last = keys.next(); }
                    @Override public void remove() { erase$(last); }
                };
            }
        };
    }
}
