/**
 * Spends 60% and 15% of its time in two calls of one small method, and 25% asleep.
 *
 * <pre>
 * java Split seconds 3    keeps to those shares by the clock, however busy the machine is
 * java Split rounds 200   does a fixed amount of work, for benchmarks
 * </pre>
 */
public class Split {
    static long state = 1;

    static long mix(long value) {
        value ^= value << 13;
        value ^= value >>> 7;
        return value ^ (value << 17);
    }

    static void compute(int steps) {
        long value = state;
        for (int step = 0; step < steps; step++) {
            value = mix(value);
        }
        state = value;
    }

    static void computeUntil(long deadline) {
        while (System.nanoTime() < deadline) {
            compute(20_000);
        }
    }

    static void timedRound() throws InterruptedException {
        long start = System.nanoTime();
        computeUntil(start + 120_000_000); // large
        computeUntil(start + 150_000_000); // small
        Thread.sleep(50); // asleep
    }

    static void fixedRound() {
        compute(8_000_000); // four fifths
        compute(2_000_000); // one fifth
    }

    public static void main(String[] arguments) throws InterruptedException {
        int amount = Integer.parseInt(arguments[1]);
        System.out.println("ready");
        if (arguments[0].equals("seconds")) {
            for (int round = 0; round < 5 * amount; round++) {
                timedRound();
            }
        } else {
            for (int round = 0; round < amount; round++) {
                fixedRound();
            }
        }
    }
}
