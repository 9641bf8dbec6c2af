package tfraw;

import java.lang.ref.*;
import java.util.*;

/**
 * One object has several lives if it was reached through several owners: a node through its graph and through an
 * Output, say, or as a callback's argument. This finds those that have views or holders. Life.LOCK guards it.
 */
final class Aliases {
    private static final Map<Life.Place, Set<Entry>> BY_PLACE = new HashMap<>();
    private static final ReferenceQueue<Life> COLLECTED = new ReferenceQueue<>();

    /** Weak, since nothing says when a borrowed object is forgotten. */
    static final class Entry extends WeakReference<Life> {
        private final Life.Place place;

        private Entry(Life life) {
            super(life, COLLECTED);
            place = life.place;
        }
    }

    private Aliases() {}

    static void add(Life life) {
        if (life.entry != null || life.place == null || life.place.family() == null) return;
        for (Reference<?> gone; (gone = COLLECTED.poll()) != null; ) drop((Entry) gone);
        BY_PLACE.computeIfAbsent(life.place, unused -> new LinkedHashSet<>(2)).add(life.entry = new Entry(life));
    }

    static void remove(Life life) {
        if (life.entry != null) drop(life.entry);
        life.entry = null;
    }

    /** The other lives of its object. */
    static List<Life> of(Life life) {
        Set<Entry> entries = BY_PLACE.get(life.place);
        if (entries == null) return List.of();
        List<Life> others = new ArrayList<>();
        for (Entry entry : entries.toArray(new Entry[0])) {
            Life other = entry.get();
            if (other == null) drop(entry);
            else if (other.owner.isReleased() || !other.hasDependents()) remove(other);
            else if (other != life) others.add(other);
        }
        return others;
    }

    private static void drop(Entry entry) {
        Set<Entry> entries = BY_PLACE.get(entry.place);
        if (entries != null && entries.remove(entry) && entries.isEmpty()) BY_PLACE.remove(entry.place);
    }
}
