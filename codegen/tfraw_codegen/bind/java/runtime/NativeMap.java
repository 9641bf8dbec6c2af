package tfraw;

import java.util.*;

/** A C++ map. A value that is an object is a view. */
public abstract class NativeMap<K, V> extends Keyed<K> implements Map<K, V> {
    NativeMap(Type type) { super(type); }

    abstract V get$(K key);

    void put$(K key, V value) { throw unsupported(); }

    void add$(K key) { throw unsupported(); }

    @Override @SuppressWarnings("unchecked") final void fillFrom(Object source) { putAll((Map<K, V>) source); }

    /** The value, which is default-constructed if it is missing, as by {@code operator[]} in C++. */
    public final V setdefault(K key) {
        if (!has$(key)) add$(key);
        return get$(key);
    }

    @Override @SuppressWarnings("unchecked") public final V get(Object key) { return has$(key) ? get$((K) key) : null; }

    @Override
    public final V put(K key, V value) {
        V before = detached(get(key));
        put$(key, value);
        return before;
    }

    @Override
    public final V remove(Object key) {
        V before = detached(get(key));
        keys().remove(key);
        return before;
    }

    @Override
    public final Set<Entry<K, V>> entrySet() {
        return new Walk<Entry<K, V>>(key -> new AbstractMap.SimpleEntry<K, V>(key, get$(key)) {
            @Override
            public V setValue(V value) {
                V before = put(key, value);
                super.setValue(get$(key));
                return before;
            }
        });
    }

    @Override
    final Map<K, V> asJava() {
        return new AbstractMap<>() {
            @Override public Set<Entry<K, V>> entrySet() { return NativeMap.this.entrySet(); }
        };
    }

    @Override public final boolean containsKey(Object key) { return has$(key); }
    @Override public final boolean containsValue(Object value) { return asJava().containsValue(value); }
    @Override public final Set<K> keySet() { return keys(); }
    @Override public final void putAll(Map<? extends K, ? extends V> all) { all.forEach(this::put$); }
    @Override public final Collection<V> values() { return asJava().values(); }
}
