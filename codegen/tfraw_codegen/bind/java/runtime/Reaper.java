package tfraw;

import java.io.*;
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;

/** The thread that closes forgotten owners. The collector cannot see their memory, so this also tells it when to run. */
final class Reaper implements Runnable {
    private static final long PAGE = 4096, LEAST_GROWTH = 256L << 20, PERIOD_MILLIS = 50;
    private static final ReferenceQueue<Object> FORGOTTEN = new ReferenceQueue<>();
    private static final Set<Reference<?>> WATCHES = ConcurrentHashMap.newKeySet();
    private static final Queue<Owner> BUSY = new ConcurrentLinkedQueue<>();
    private static volatile boolean hasNewOwners;

    static {
        Thread thread = new Thread(null, new Reaper(), "tfraw reaper", 8 << 20, false);
        thread.setDaemon(true);
        thread.start();
    }

    private static final class Watch extends PhantomReference<Object> {
        final Owner owner;

        Watch(Object anchor, Owner owner) {
            super(anchor, FORGOTTEN);
            this.owner = owner;
        }
    }

    /** The least resident memory since the last collection that this asked for. */
    private long lowest = Long.MAX_VALUE;
    private long nextLook = System.nanoTime();

    static Reference<?> watch(Object anchor, Owner owner) {
        Watch watch = new Watch(anchor, owner);
        WATCHES.add(watch);
        if (!hasNewOwners) hasNewOwners = true;
        return watch;
    }

    static void forget(Reference<?> watch) {
        WATCHES.remove(watch);
        watch.clear();
    }

    /** For a thread of TensorFlow's, which must not destroy the pool that it runs in. */
    static void closeSoon(Owner owner) { new Watch(null, owner).enqueue(); }

    /** For an owner that was closed during a quick call. */
    static void finishLater(Owner owner) { BUSY.add(owner); }

    static int count() { return WATCHES.size(); }

    @Override
    public void run() {
        while (true) {
            try {
                if (FORGOTTEN.remove(PERIOD_MILLIS) instanceof Watch watch) watch.owner.close("was closed");
                if (System.nanoTime() - nextLook < 0) continue;
                nextLook = System.nanoTime() + PERIOD_MILLIS * 1_000_000;
                for (int count = BUSY.size(); count > 0; count--) BUSY.remove().finish();
                if (hasNewOwners) collectIfGrown();
            } catch (InterruptedException ignored) {
                // It serves the whole process.
            } catch (Throwable failure) {
                Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), failure);
            }
        }
    }

    private void collectIfGrown() {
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
