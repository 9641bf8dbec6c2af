package tfraw;

import java.io.*;
import java.lang.ref.Cleaner;
import java.util.concurrent.*;
import java.util.concurrent.atomic.LongAdder;

/** Closes forgotten owners. The collector cannot see their memory, so this also tells it when to run. */
final class Reaper {
    private static final long PAGE = 4096, LEAST_GROWTH = 256L << 20, PERIOD_MILLIS = 50;

    /** Destructors run on these threads, so their stacks are as large as a C++ thread's. */
    private static final ThreadFactory THREADS =
            Thread.ofPlatform().name("tfraw reaper").daemon().stackSize(8 << 20).inheritInheritableThreadLocals(false).factory();
    private static final Cleaner CLEANER = Cleaner.create(THREADS);
    private static final ScheduledExecutorService WORKER = Executors.newSingleThreadScheduledExecutor(THREADS);

    /** How many owners have been neither closed nor collected. */
    static final LongAdder OPEN = new LongAdder();
    private static volatile boolean hasNewOwners;

    /** The least resident memory since the last collection that this asked for. */
    private static long lowest = Long.MAX_VALUE;

    static {
        WORKER.scheduleWithFixedDelay(Reaper::collectIfGrown, 0, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
    }

    private Reaper() {}

    /** Closes the owner once nothing refers to the anchor, or when the result is cleaned. */
    static Cleaner.Cleanable watch(Object anchor, Owner owner) {
        OPEN.increment();
        if (!hasNewOwners) hasNewOwners = true;
        return CLEANER.register(anchor, () -> {
            OPEN.decrement();
            if (owner.closed == null) owner.close("was closed");
        });
    }

    /** For a thread of TensorFlow's, which must not destroy the pool that it runs in. */
    static void closeSoon(Owner owner) { WORKER.execute(() -> owner.close("was closed")); }

    /** For an owner that was closed during a quick call. */
    static void finishLater(Owner owner) { WORKER.schedule(owner::finish, PERIOD_MILLIS, TimeUnit.MILLISECONDS); }

    private static void collectIfGrown() {
        if (!hasNewOwners) return;
        hasNewOwners = false;
        long now = residentBytes();
        lowest = Math.min(lowest, now);
        if (now - lowest > Math.max(LEAST_GROWTH, lowest / 2)) {
            lowest = now;
            System.gc();
        }
    }

    private static long residentBytes() {
        try (InputStream in = new FileInputStream("/proc/self/statm")) {
            return Long.parseLong(new String(in.readAllBytes()).split(" ")[1]) * PAGE;
        } catch (IOException noProc) {
            return 0;
        }
    }
}
