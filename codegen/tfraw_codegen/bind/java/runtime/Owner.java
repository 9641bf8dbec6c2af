package tfraw;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.lang.ref.Cleaner;
import java.util.*;

/**
 * The life of an object that lies in no other, and what that object points to. It is released once it has been closed
 * or forgotten, and its holders and running calls have let go. So a holder is always destroyed before what it holds.
 */
final class Owner extends Life {
    /** What holds for ever. */
    static final Owner PROCESS = borrowed(null);
    static final Owner NULL = ended("is null"), CLOSED = ended("was closed");

    private static final int GUESTS = 64; // A power of two.
    private static final Class<?> AUTOMATIC = Arena.ofAuto().scope().getClass(), GLOBAL = Arena.global().scope().getClass();
    private static final VarHandle USES = Native.counter(MethodHandles.lookup(), "uses");

    /** False if Java does not decide when it ends. What such an object holds stays for ever. */
    final boolean isCounted;

    /** Why its wrappers and views can no longer be used, or null. Holders are not concerned. */
    volatile String closed;

    /** The callback, if this is a std::function that was made from one. */
    Callback callback;

    /** Java's segment, if this is the memory of one. */
    MemorySegment memory;

    /** The thread that made it, or null if it is not counted. */
    private final Caller maker;

    /** Other threads that use it, by their id. It is replaced and never changed. */
    private volatile Caller[] guests;

    private volatile int uses = 1;
    private MemorySegment release;
    private long released;
    private Cleaner.Cleanable watch;
    private Map<Place, Life> lives;

    /** What it points to, by the field that does so, or under null. */
    private Map<Object, Set<Life>> held;

    /** For each of those, how many fields point to it. */
    private Map<Life, Integer> pointers;

    private Owner(Place place, boolean isCounted) {
        super(null, place);
        this.isCounted = isCounted;
        maker = isCounted ? new Caller() : null;
    }

    static Owner borrowed(Place place) { return new Owner(place, false); }

    /** One that only holds others, until it is closed. */
    static Owner keeper() { return new Owner(null, true); }

    /** `release` is called with `released`, at the latest when nothing refers to `anchor`. */
    static Owner of(Place place, MemorySegment release, long released, Object anchor) {
        Owner owner = new Owner(place, true);
        owner.release = release;
        owner.released = released;
        owner.watch = Reaper.watch(anchor, owner);
        return owner;
    }

    private static Owner ended(String reason) {
        Owner owner = borrowed(null);
        owner.closed = reason;
        return owner;
    }

    Map<Place, Life> lives() { return lives == null ? lives = new HashMap<>(4) : lives; }

    void retain() {
        if (isCounted) USES.getAndAdd(this, 1);
    }

    void letGo() {
        if (isLast()) finish();
    }

    /** What this thread enters in place of `retain`, or null if it has to retain. */
    Caller caller() {
        Thread thread = Thread.currentThread();
        if (maker == null || maker.thread == thread) return maker;
        Caller[] all = guests;
        int index = (int) thread.threadId() & GUESTS - 1;
        Caller guest = all == null ? null : all[index];
        if (guest != null && guest.thread == thread) return guest;
        return guest != null && guest.thread.isAlive() ? null : admit(index, guest);
    }

    private synchronized Caller admit(int index, Caller before) {
        Caller[] all = guests == null ? new Caller[GUESTS] : guests.clone();
        if (all[index] != before) return null;
        all[index] = new Caller();
        guests = all;
        return all[index];
    }

    private boolean isBusy() {
        Caller[] all = guests;
        if (all != null) for (Caller guest : all) if (guest != null && guest.isBusy()) return true;
        return maker.isBusy();
    }

    boolean isReleased() { return uses == 0; }

    private boolean isLast() { return isCounted && (int) USES.getAndAdd(this, -1) == 1; }

    void close(String reason) {
        synchronized (LOCK) {
            if (closed != null) return;
            closed = reason;
        }
        if (watch != null) watch.clean();
        letGo();
    }

    /** Somebody else releases it. */
    void disown() {
        synchronized (LOCK) {
            release = null;
        }
    }

    /** A loop, since a chain of holders can be long. Destructors may wait or call back, so they run without the lock. */
    void finish() {
        ArrayDeque<Owner> next = null;
        for (Owner owner = this; owner != null; owner = next == null ? null : next.poll()) {
            if (owner.isBusy()) {
                Reaper.finishLater(owner);
                continue;
            }
            MemorySegment function;
            List<Owner> dropped = new ArrayList<>(0);
            synchronized (LOCK) {
                function = owner.release;
                owner.release = null;
                owner.dropAll(dropped);
                Aliases.remove(owner);
            }
            if (function != null) Native.call(function, owner.released);
            for (Owner each : dropped) {
                if (each.isLast()) (next == null ? next = new ArrayDeque<>() : next).add(each);
            }
        }
    }

    /** From now on it points to `subject`, in place of what it had under `key` unless that is null. */
    void hold(Object key, Life subject) { keep(key, subject == null ? List.of() : List.of(subject)); }

    /** It has a copy of an object of `source`, and so points to whatever that does. */
    void inherit(Object key, Owner source) {
        if (source == this) return; // It holds all that already, and may need more than the key had.
        List<Life> all;
        synchronized (LOCK) {
            all = source.pointers == null ? List.of() : new ArrayList<>(source.pointers.keySet());
        }
        if (key != null || !all.isEmpty()) keep(key, all);
    }

    /** Whether its memory is from an Arena that can be closed, so that nothing can keep it alive. */
    boolean hasClosableMemory() {
        // Java has no method that says so. The scope of an array or a direct buffer is a kind of the global one.
        return memory != null && !AUTOMATIC.isInstance(memory.scope()) && !GLOBAL.isInstance(memory.scope());
    }

    boolean hasLostMemory() { return memory != null && !memory.scope().isAlive(); }

    /** For memory that C++ is about to store a pointer to. */
    void requireKeepable(String what) {
        if (!hasClosableMemory()) return;
        throw new IllegalArgumentException(what + " may be used after its Arena is closed. Use memory of Arena.ofAuto().");
    }

    /** It points to nothing any more. */
    void emptied() {
        List<Owner> dropped = new ArrayList<>();
        synchronized (LOCK) {
            dropAll(dropped);
        }
        for (Owner owner : dropped) owner.letGo();
    }

    boolean walks(Life container) { return held != null && held.getOrDefault(ITERATORS, Set.of()).contains(container); }

    /** C++ has taken it over. Whatever still points to it now needs the new owner, if that is known. */
    void moveInto(Owner taker, String reason) {
        disown();
        (taker == null ? PROCESS : taker).inherit(null, this);
        synchronized (LOCK) {
            if (taker != null && holders != null && !holders.contains(taker)) hold(null, taker);
        }
        close(reason);
    }

    private void keep(Object key, List<Life> subjects) {
        List<Owner> dropped = new ArrayList<>(0);
        synchronized (LOCK) {
            if (held == null) {
                if (subjects.isEmpty()) return;
                held = new HashMap<>(4);
                pointers = new HashMap<>(4);
            }
            Set<Life> before = key == null ? null : held.remove(key);
            for (Life subject : subjects) {
                if (subject.owner != this && held.computeIfAbsent(key, unused -> new HashSet<>(2)).add(subject)) add(subject);
            }
            for (Life subject : before == null ? Set.<Life>of() : before) {
                if (pointers.compute(subject, (unused, count) -> count == 1 ? null : count - 1) == null) drop(subject, dropped);
            }
        }
        for (Owner owner : dropped) owner.letGo();
    }

    private void add(Life subject) {
        if (pointers.merge(subject, 1, Integer::sum) > 1) return;
        subject.owner.retain();
        if (subject.holders == null) subject.holders = new HashSet<>(2);
        Aliases.add(subject);
        subject.holders.add(this);
    }

    private void drop(Life subject, List<Owner> dropped) {
        subject.holders.remove(this);
        if (subject.holders.isEmpty()) subject.holders = null;
        dropped.add(subject.owner);
    }

    private void dropAll(List<Owner> dropped) {
        if (pointers == null) return;
        for (Life subject : pointers.keySet()) drop(subject, dropped);
        held = null;
        pointers = null;
    }
}
