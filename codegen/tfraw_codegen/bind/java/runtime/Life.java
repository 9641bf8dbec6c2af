package tfraw;

import java.util.*;

/**
 * How long one C++ object may be used. All wrappers of the object within one {@link Owner} share it, so that a call
 * through any of them ends the right views. It refers to no wrapper. The links between lives are guarded by LOCK.
 */
class Life {
    static final Object LOCK = new Object();
    static final String ITERATORS = "iterators";

    /** An object's identity. Its first field has the same address, but another family of classes. */
    record Place(long address, Type family) {
        @Override public int hashCode() { return Long.hashCode(address >> 3); }
        @Override public boolean equals(Object o) { return o instanceof Place p && p.address == address && p.family == family; }
    }

    final Owner owner;
    final Place place;

    /** Why it cannot be used, or null. */
    volatile String ended;

    /** Its views, by the part that they lie in: a name, an element's index or key, or null. */
    private Map<Object, Set<Life>> views;

    /** The other way round. */
    private Map<Life, Object> parents;

    /** The owners that point to it. */
    Set<Owner> holders;

    /** It has ended, but still links views that have not to its parents. */
    private boolean isLink;

    /** Its place among the Aliases, or null. */
    Aliases.Entry entry;

    /** Counts the times that its elements moved, after which an index means another one. */
    int epoch;

    Life(Owner owner, Place place) {
        this.owner = owner == null ? (Owner) this : owner;
        this.place = place;
    }

    /** The life of an object in this one. */
    Life view(Place at, Object part) {
        synchronized (LOCK) {
            boolean isMemory = at.family() == null; // All raw pointers into one object share a life.
            if (isMemory && place != null) at = new Place(place.address(), null);
            if (at.equals(owner.place)) return owner;
            Life view = owner.lives().get(at);
            if (view == null) {
                view = new Life(owner, at);
                view.ended = ended;
                if (ended != null) return view;
                view.parents = new HashMap<>(2);
                owner.lives().put(at, view);
            } else if (part == null && !isMemory || view == this || view.parents.containsKey(this)) {
                return view; // Without a name it may be a mere link, such as that from an edge to its node.
            }
            view.parents.put(this, part);
            if (views == null) views = new HashMap<>(4);
            Set<Life> ofPart = views.get(part);
            if (ofPart == null) views.put(part, ofPart = new HashSet<>(2));
            ofPart.add(view);
            Aliases.add(this);
            return view;
        }
    }

    /**
     * A call may have freed these parts, or all if that is null.
     *
     * @param isContainer its elements may also have been reached from its parent, as by {@code graph.node(0)}
     * @param reachesHolders what its holders have given out may lie in it, as with {@code AttrSlice.Find}
     */
    void freeParts(Object[] parts, boolean isContainer, boolean reachesHolders, String reason) {
        synchronized (LOCK) {
            for (Life alias : Aliases.of(this)) alias.endParts(parts, isContainer, reachesHolders, reason);
            endParts(parts, isContainer, reachesHolders, reason);
        }
    }

    private void endParts(Object[] parts, boolean isContainer, boolean reachesHolders, String reason) {
        if (parts == null) epoch++;
        if (views == null && holders == null && !(isContainer && parents != null)) return;
        ArrayDeque<Life> ending = new ArrayDeque<>();
        if (parts == null) {
            addViews(ending);
        } else if (views != null) {
            for (Object part : parts) ending.addAll(views.getOrDefault(part, Set.of()));
        }
        if (isContainer && parents != null) {
            parents.forEach((parent, part) -> ending.addAll(part == null ? Set.of() : parent.views.get(part)));
        }
        boolean endsIterators = parts == null || Arrays.asList(parts).contains(ITERATORS);
        for (Owner holder : holders == null ? Set.<Owner>of() : holders) {
            if (endsIterators && holder.walks(this)) ending.add(holder);
            else if (reachesHolders) ((Life) holder).addViews(ending);
        }
        end(ending, place, reason);
    }

    /** C++ has destroyed it, so its views and its holders end too, however they reached it. */
    void destroy(String reason) {
        synchronized (LOCK) {
            ArrayDeque<Life> ending = new ArrayDeque<>(Aliases.of(this));
            ending.add(this);
            end(ending, null, reason);
        }
    }

    /** The same, except that its views without a name go on. They are other objects, such as an edge's nodes. */
    void remove(String reason) {
        synchronized (LOCK) {
            ArrayDeque<Life> ending = new ArrayDeque<>();
            List<Life> all = new ArrayList<>(Aliases.of(this));
            all.add(this);
            for (Life life : all) {
                if (life.ended != null || life.parents == null || life.views == null || !life.views.containsKey(null)) {
                    ending.add(life);
                    continue;
                }
                life.ended = reason;
                life.isLink = true;
                life.owner.lives().remove(place, life);
                Aliases.remove(life);
                life.views.forEach((part, ofPart) -> ending.addAll(part == null ? Set.of() : ofPart));
                if (life.holders != null) ending.addAll(life.holders);
            }
            end(ending, null, reason);
        }
    }

    /** The object may go on, but Java can no longer tell. Its views and its holders end too. */
    void expire(String reason) {
        synchronized (LOCK) {
            end(new ArrayDeque<>(List.of(this)), null, reason);
        }
    }

    boolean hasDependents() { return holders != null || views != null && !views.isEmpty(); }

    private void addViews(Collection<Life> all) {
        if (views != null) for (Set<Life> ofPart : views.values()) all.addAll(ofPart);
    }

    private static void end(ArrayDeque<Life> ending, Place spared, String reason) {
        for (Life life; (life = ending.poll()) != null; ) {
            if (life.isLink) life.isLink = false;
            else if (life.ended != null || spared != null && spared.equals(life.place)) continue;
            else life.ended = reason;
            Aliases.remove(life);
            life.addViews(ending);
            if (life.holders != null) ending.addAll(life.holders);
            if (life.parents != null) life.leaveParents();
        }
    }

    private void leaveParents() {
        owner.lives().remove(place, this);
        parents.forEach((parent, part) -> {
            Set<Life> ofPart = parent.views.get(part);
            ofPart.remove(this);
            if (ofPart.isEmpty()) parent.views.remove(part);
        });
        parents = null;
    }
}
