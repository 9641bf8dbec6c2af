package tfraw;

import java.util.*;

/** A vector, a repeated field or an array. An element that is an object is a view. */
public abstract class NativeList<E> extends Container implements List<E>, RandomAccess {
    NativeList(Type type) { super(type); }

    abstract E get$(long i);

    void put$(long i, E value) { throw unsupported(); }

    void add$(E value) { throw unsupported(); }

    void erase$(long first, long last) { throw unsupported(); }

    @Override final void clear$() { erase$(0, length$()); }

    @Override
    @SuppressWarnings("unchecked")
    final void fillFrom(Object source) {
        if (source instanceof long[] numbers) for (Long number : numbers) add$((E) number);
        else for (E element : (Collection<E>) source) add$(element);
    }

    @Override
    final List<E> asJava() {
        return new AbstractList<>() {
            @Override public int size() { return NativeList.this.size(); }
            @Override public E get(int i) { return get$(i); }
            @Override public E set(int i, E value) { return NativeList.this.set(i, value); }
            @Override public void add(int i, E value) { NativeList.this.add(i, value); }
            @Override public E remove(int i) { return NativeList.this.remove(i); }
            @Override protected void removeRange(int first, int last) { erase$(first, last); }
        };
    }

    @Override public final E get(int i) { return get$(i); }

    @Override
    public final E set(int i, E value) {
        E before = detached(get$(i));
        put$(i, value);
        return before;
    }

    @Override
    public final boolean add(E value) {
        add$(value);
        return true;
    }

    @Override public final void add(int i, E value) { addAll(i, Collections.singletonList(value)); }

    @Override
    public final boolean addAll(int i, Collection<? extends E> all) {
        int before = size();
        Objects.checkIndex(i, before + 1);
        // Growing ends the views of its own elements, which may be among these.
        List<E> added = new ArrayList<>();
        for (E element : all) added.add(element instanceof Pointer view && view.life.owner == life.owner ? detached(element) : element);
        for (E element : added) add$(element);
        if (i < before) Collections.rotate(subList(i, size()), added.size());
        return !added.isEmpty();
    }

    @Override
    public final E remove(int i) {
        E before = detached(get$(i));
        erase$(i, i + 1);
        return before;
    }

    @Override
    public final void sort(Comparator<? super E> order) {
        List<E> sorted = new ArrayList<>();
        for (E element : this) sorted.add(detached(element));
        sorted.sort(order);
        for (int i = 0; i < sorted.size(); i++) put$(i, sorted.get(i));
    }

    @Override public final boolean addAll(Collection<? extends E> all) { return addAll(size(), all); }
    @Override public final boolean contains(Object value) { return asJava().contains(value); }
    @Override public final boolean containsAll(Collection<?> all) { return asJava().containsAll(all); }
    @Override public final int indexOf(Object value) { return asJava().indexOf(value); }
    @Override public final int lastIndexOf(Object value) { return asJava().lastIndexOf(value); }
    @Override public final Iterator<E> iterator() { return asJava().iterator(); }
    @Override public final ListIterator<E> listIterator() { return asJava().listIterator(); }
    @Override public final ListIterator<E> listIterator(int i) { return asJava().listIterator(i); }
    @Override public final boolean remove(Object value) { return asJava().remove(value); }
    @Override public final boolean removeAll(Collection<?> all) { return asJava().removeAll(all); }
    @Override public final boolean retainAll(Collection<?> all) { return asJava().retainAll(all); }
    @Override public final List<E> subList(int first, int last) { return asJava().subList(first, last); }
    @Override public final Object[] toArray() { return asJava().toArray(); }
    @Override public final <T> T[] toArray(T[] array) { return asJava().toArray(array); }
}
