package tfraw;

import java.util.*;
import java.util.function.Function;

/** What maps and sets share. */
public abstract class Keyed<K> extends Container {
    Keyed(Type type) { super(type); }

    /** A copy of the keys. */
    abstract List<K> keys$();

    /** False for an object of another class than the keys. */
    abstract boolean has$(Object key);

    abstract void erase$(K key);

    final Set<K> keys() {
        return new Walk<K>(key -> key) {
            @Override public boolean contains(Object key) { return has$(key); }

            @Override
            @SuppressWarnings("unchecked")
            public boolean remove(Object key) {
                boolean had = has$(key);
                if (had) erase$((K) key);
                return had;
            }
        };
    }

    /** An element for each of the keys that the container has when an iteration starts. */
    class Walk<E> extends AbstractSet<E> {
        private final Function<K, E> element;

        Walk(Function<K, E> element) { this.element = element; }

        @Override public int size() { return Keyed.this.size(); }

        @Override
        public Iterator<E> iterator() {
            Iterator<K> keys = keys$().iterator();
            return new Iterator<>() {
                private K last;

                @Override public boolean hasNext() { return keys.hasNext(); }
                @Override public E next() { return element.apply(last = keys.next()); }
                @Override public void remove() { erase$(last); }
            };
        }
    }
}
