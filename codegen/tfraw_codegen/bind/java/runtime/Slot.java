package tfraw;

import java.lang.foreign.MemorySegment;

/** How one value crosses: an argument or a result, of a function or of a callback. `bind/java/plans.py` writes these. */
final class Slot {
    enum Kind { VOID, INTEGER, FLOATING, TEXT, C_TEXT, STRING, STATUS, OBJECT, SLOTS, MEMORY, CALLBACK, KEEPER }

    final Kind kind;
    final String name;
    final boolean nullable, writable, kept, owned, moved, spanned, mayBeSame, constWithSelf, isOutcome, isUnsigned;

    /** Positions of other inputs, or -1. */
    final int count, apartFrom;
    final int extent;

    private final String typeName, releaseSymbol;
    private Type type;
    private MemorySegment release;

    /** kind,name,flags,type,release,count,extent,apartFrom */
    Slot(String text) {
        String[] fields = java.util.Arrays.copyOf(text.split(","), 8);
        kind = Kind.valueOf(fields[0]);
        name = fields[1];
        String flags = fields[2] == null ? "" : fields[2];
        nullable = flags.contains("?");
        writable = flags.contains("w");
        kept = flags.contains("k");
        owned = flags.contains("o");
        moved = flags.contains("m");
        spanned = flags.contains("s");
        mayBeSame = flags.contains("=");
        constWithSelf = flags.contains("c");
        isOutcome = flags.contains("!");
        isUnsigned = flags.contains("u");
        typeName = optional(fields[3]);
        releaseSymbol = optional(fields[4]);
        count = number(fields[5]);
        extent = number(fields[6]);
        apartFrom = number(fields[7]);
    }

    static Slot[] all(String text) {
        String[] words = text.isEmpty() ? new String[0] : text.split(" ");
        Slot[] slots = new Slot[words.length];
        for (int i = 0; i < words.length; i++) slots[i] = new Slot(words[i]);
        return slots;
    }

    static String optional(String field) { return field == null || field.isEmpty() ? null : field; }

    static int number(String field) { return optional(field) == null ? -1 : Integer.parseInt(field); }

    /** Null for slots that point to no class. */
    Type type() { return type != null || typeName == null ? type : (type = Type.named(typeName)); }

    /** How many arguments of the C function it takes up. */
    int width() { return kind == Kind.CALLBACK ? 3 : kind == Kind.TEXT || kind == Kind.KEEPER ? 2 : 1; }

    boolean isNumber() { return kind == Kind.INTEGER || kind == Kind.FLOATING; }

    /** Makes `wrapper` the owner of what C++ gave, or else a view of `parent`, which may be null. */
    void adopt(Pointer wrapper, long at, Pointer parent, Life parentLife, Object part) {
        if (wrapper.type != type() && type().family != null && (at = wrapper.type.cast(at, type())) == 0) {
            throw new ClassCastException(name + " is not a " + wrapper.className$());
        }
        if (owned) {
            if (release == null && releaseSymbol != null) release = Native.find(releaseSymbol);
            wrapper.own(at, release, wrapper.type == type() ? at : wrapper.type.upcast(at, type()));
        } else if (parentLife == null) {
            wrapper.point(at, Owner.borrowed(wrapper.type.place(at)), null);
        } else {
            wrapper.point(at, parentLife.view(wrapper.type.place(at), part), parent == null ? null : parent.anchor);
        }
        wrapper.isReadOnly = !writable;
    }

    /** Takes over a tfraw_string. */
    static BytePointer bytesOf(long string) {
        if (string == 0) return null;
        BytePointer bytes = new BytePointer();
        long size = Native.read(string + Shim.STRING_FIELD_SIZE);
        bytes.own(Native.read(string + Shim.STRING_FIELD_DATA), Native.Helpers.STRING_FREE, string);
        bytes.sized(size + 1);
        bytes.limit = size;
        return bytes;
    }

    static String textOf(long string) {
        if (string == 0) return null;
        try {
            return Text.decode(Native.bytes(Native.read(string + Shim.STRING_FIELD_DATA), Native.read(string + Shim.STRING_FIELD_SIZE)));
        } finally {
            Native.call(Native.Helpers.STRING_FREE, string);
        }
    }
}
