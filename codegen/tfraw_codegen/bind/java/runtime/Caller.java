package tfraw;

import java.lang.invoke.*;

/**
 * One thread's running quick calls on one owner. Nobody else writes it, so a call takes one fence where a Pin takes two
 * atomic steps. Those would make the shortest calls a fifth slower.
 */
final class Caller {
    private static final VarHandle BUSY = Native.counter(MethodHandles.lookup(), "busy");

    final Thread thread = Thread.currentThread();
    final Scratch scratch = Scratch.get();
    private volatile int busy;

    void enter() { busy = (int) BUSY.get(this) + 1; }

    void leave() { BUSY.setRelease(this, (int) BUSY.get(this) - 1); }

    boolean isBusy() { return busy != 0; }
}
