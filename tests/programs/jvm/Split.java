/**
 * Programs whose split of time is known.
 *
 * <pre>
 * java Split seconds 3    60% and 15% in two calls of one method, and 25% asleep; prints what it measured
 * java Split rounds 150   a fixed amount of work, four fifths in one of two calls inlined into a loop
 * java Split locked 2     two threads that take turns at one lock
 * </pre>
 */
public class Split {
    static long state = 1;

    static long mix(long value) {
        value ^= value << 13;
        value ^= value >>> 7;
        return value ^ (value << 17);
    }

    static long mixFourTimes(long value) {
        return mix(mix(mix(mix(value))));
    }

    static void compute(int steps) {
        long value = state;
        for (int step = 0; step < steps; step++) {
            value = mixFourTimes(value); // four fifths
            value = mix(value); // one fifth
        }
        state = value;
    }

    static long computeFor(int milliseconds) {
        long start = System.nanoTime();
        while (System.nanoTime() - start < milliseconds * 1_000_000L) {
            compute(5_000);
        }
        return System.nanoTime() - start;
    }

    static void splitFor(int seconds) throws InterruptedException {
        long start = System.nanoTime(), large = 0, small = 0;
        for (int round = 0; round < 5 * seconds; round++) {
            large += computeFor(120); // large
            small += computeFor(30); // small
            Thread.sleep(50); // asleep
        }
        double total = System.nanoTime() - start;
        report(large / total, small / total);
    }

    static void report(double large, double small) {
        System.out.println("large " + large + "\nsmall " + small + "\nasleep " + (1 - large - small));
    }

    static void takeTurns(int seconds) {
        for (int turn = 0; turn < 5 * seconds; turn++) {
            synchronized (Split.class) {
                computeFor(100); // holds the lock
            }
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        int amount = Integer.parseInt(arguments[1]);
        System.out.println("ready ".concat(Long.toString(ProcessHandle.current().pid())));
        if (arguments[0].equals("seconds")) {
            splitFor(amount);
        } else if (arguments[0].equals("rounds")) {
            for (int round = 0; round < amount; round++) {
                compute(2_000_000);
            }
        } else {
            new Thread(() -> takeTurns(amount)).start();
            takeTurns(amount);
        }
    }
}
