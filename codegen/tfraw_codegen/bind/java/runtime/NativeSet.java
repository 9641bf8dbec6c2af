package tfraw;

import java.util.*;

/** A C++ set. */
public abstract class NativeSet<E> extends Keyed<E> implements Set<E> {
    NativeSet(Type type) { super(type); }

    void add$(E value) { throw unsupported(); }

    @Override @SuppressWarnings("unchecked") final void fillFrom(Object source) { addAll((Collection<E>) source); }

    @Override final Set<E> asJava() { return keys(); }

    @Override
    public final boolean add(E value) {
        long before = length$();
        add$(value);
        return length$() != before;
    }

    @Override
    public final boolean addAll(Collection<? extends E> all) {
        long before = length$();
        for (E value : all) add$(value);
        return length$() != before;
    }

    @Override public final boolean contains(Object value) { return has$(value); }
    @Override public final boolean containsAll(Collection<?> all) { return keys().containsAll(all); }
    @Override public final Iterator<E> iterator() { return keys().iterator(); }
    @Override public final boolean remove(Object value) { return keys().remove(value); }
    @Override public final boolean removeAll(Collection<?> all) { return keys().removeAll(all); }
    @Override public final boolean retainAll(Collection<?> all) { return keys().retainAll(all); }
    @Override public final Object[] toArray() { return keys().toArray(); }
    @Override public final <T> T[] toArray(T[] array) { return keys().toArray(array); }
}
