package tfraw;

import java.lang.ref.*;
import java.util.*;

/**
 * One object has several lives if it was reached through several owners: a node through its graph and through an
 * Output, say, or as a callback's argument. This finds those that have views or holders. Life.LOCK guards it.
 */
final class Aliases {
    private static final Map<Life.Place, Entry> FIRST = new HashMap<>();
    private static final ReferenceQueue<Life> COLLECTED = new ReferenceQueue<>();

    /** Weak, since nothing says when a borrowed object is forgotten. */
    static final class Entry extends WeakReference<Life> {
        private final Life.Place place;
        private Entry before, after;
        private boolean isLinked = true;

        private Entry(Life life) {
            super(life, COLLECTED);
            place = life.place;
        }
    }

    private Aliases() {}

    static void add(Life life) {
        if (life.entry != null || life.place == null || life.place.family() == null) return;
        for (Reference<?> gone; (gone = COLLECTED.poll()) != null; ) unlink((Entry) gone);
        Entry entry = life.entry = new Entry(life);
        entry.after = FIRST.put(life.place, entry);
        if (entry.after != null) entry.after.before = entry;
    }

    static void remove(Life life) {
        if (life.entry == null) return;
        unlink(life.entry);
        life.entry.clear();
        life.entry = null;
    }

    /** The other lives of its object. */
    static List<Life> of(Life life) {
        List<Life> others = List.of();
        for (Entry entry = FIRST.get(life.place), next; entry != null; entry = next) {
            next = entry.after;
            Life other = entry.get();
            if (other == null) {
                unlink(entry);
            } else if (other.owner.isReleased() || !other.hasDependents()) {
                remove(other);
            } else if (other != life) {
                (others.isEmpty() ? others = new ArrayList<>() : others).add(other);
            }
        }
        return others;
    }

    private static void unlink(Entry entry) {
        if (!entry.isLinked) return;
        entry.isLinked = false;
        if (entry.after != null) entry.after.before = entry.before;
        if (entry.before != null) entry.before.after = entry.after;
        else if (entry.after != null) FIRST.put(entry.place, entry.after);
        else FIRST.remove(entry.place);
        entry.before = entry.after = null;
    }
}
