package tfraw;

import java.util.*;

/** What a call does to lifetimes. Objects are named by their position among its inputs. */
final class Effect {
    enum Kind { VIEW, HOLD, INHERIT, LEND, MOVE, MOVE_CONTENTS, DESTROY, REMOVE, FREE_PARTS, SET_PARTS }

    static final int NONE = -1, RESULT = -2;

    final Kind kind;
    final int subject, other, element;
    final boolean onFailure;
    final String key;
    final String[] parts;

    /** kind,subject,other,onFailure,element,keys */
    Effect(String text) {
        String[] fields = Arrays.copyOf(text.split(","), 6);
        kind = Kind.valueOf(fields[0]);
        subject = Slot.number(fields[1]);
        other = Slot.number(fields[2]);
        onFailure = Slot.optional(fields[3]) != null;
        element = Slot.number(fields[4]);
        key = fields[5];
        parts = key == null ? null : key.split("/");
    }

    /** Ends come before the result is wrapped, which may be a new view of the same place. */
    boolean endsViews() { return kind.compareTo(Kind.MOVE_CONTENTS) >= 0; }

    void apply(Call call) {
        switch (kind) {
            case HOLD, INHERIT -> keep(call);
            case MOVE -> {
                List<Pointer> takers = call.objects(other);
                Owner taker = takers.isEmpty() ? null : call.lifeOf(other, takers.getFirst()).owner;
                for (Pointer moved : call.objects(subject)) {
                    call.lifeOf(subject, moved).owner.moveInto(taker, "was taken over by " + call.routine.name);
                }
            }
            case VIEW, LEND -> {} // The call sees to these.
            default -> {
                for (Pointer object : call.objects(subject)) end(call, object, call.lifeOf(subject, object));
            }
        }
    }

    private void end(Call call, Pointer object, Life life) {
        if (kind == Kind.REMOVE && life != life.owner) {
            life.remove("was destroyed by " + call.routine.name);
            return;
        }
        if (kind == Kind.DESTROY || kind == Kind.REMOVE) {
            // Raw pointers into one object share a life, and this ends only one of them.
            if (life == life.owner) life.owner.disown();
            if (life == life.owner || object.type.family != null) life.destroy("was destroyed by " + call.routine.name);
            if (life == life.owner) life.owner.close("was destroyed");
            else if (object.type.family == null) object.close();
            return;
        }
        if (kind == Kind.MOVE_CONTENTS) Owner.PROCESS.inherit(null, life.owner);
        Object index = element == NONE ? null : call.elementKey(element);
        life.freeParts(index == null ? parts : new Object[] {index}, object instanceof Container, kind == Kind.FREE_PARTS, call.routine.freed);
    }

    private void keep(Call call) {
        List<Pointer> subjects = call.objects(subject);
        if (other == NONE) keep(call, Owner.PROCESS, key == null ? null : List.of(call.routine.name, key), subjects);
        for (Pointer holder : call.objects(other)) {
            Life life = call.lifeOf(other, holder);
            Callback callback = other == RESULT || other == 0 ? null : life.owner.callback;
            if (callback != null) keep(call, callback.keeper, null, subjects); // C++ has copies of the function.
            else keep(call, life.owner, field(call, holder, life), subjects);
        }
    }

    private Object field(Call call, Pointer holder, Life life) {
        if (Life.ITERATORS.equals(key)) return key;
        Object name = element == NONE ? key : call.elementKey(element);
        return name == null ? null : List.of(life, holder.current, name, element == NONE ? 0 : life.epoch);
    }

    private void keep(Call call, Owner holder, Object field, List<Pointer> subjects) {
        if (subjects.isEmpty() && field != null) holder.hold(field, null);
        for (Pointer object : subjects) {
            Life life = call.lifeOf(subject, object);
            if (kind == Kind.HOLD) holder.hold(field, life);
            else holder.inherit(field, life.owner);
        }
    }
}
