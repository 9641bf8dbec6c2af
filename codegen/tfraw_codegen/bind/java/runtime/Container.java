package tfraw;

import java.util.*;

/** A C++ container that is also a Java collection. Its generated class overrides those of the hooks that it can. */
public abstract class Container extends Pointer {
    Container(Type type) { super(type); }

    abstract long length$();

    abstract void fillFrom(Object collection);

    void clear$() { throw unsupported(); }

    /** Whether its elements are objects, as opposed to numbers or pointers. */
    boolean hasObjects$() { return false; }

    public final int size() { return Math.toIntExact(length$()); }

    public final boolean isEmpty() { return length$() == 0; }

    /** Also lets go of what the elements pointed to. */
    public final void clear() {
        clear$();
        if (life == life.owner) life.owner.emptied();
    }

    /** An element that is about to be overwritten, in a form that outlasts that. */
    @SuppressWarnings("unchecked")
    final <E> E detached(E element) {
        return hasObjects$() && element instanceof Pointer view && view.type.copy(view) instanceof Pointer copy ? (E) copy : element;
    }

    final UnsupportedOperationException unsupported() { return new UnsupportedOperationException("a " + className$() + " cannot do that"); }

    /** The collection that Java's methods are passed on to. */
    abstract Object asJava();

    @Override public final boolean equals(Object other) { return other == this || asJava().equals(other); }

    @Override public final int hashCode() { return asJava().hashCode(); }

    @Override public final String toString() { return isNull() ? super.toString() : asJava().toString(); }
}
