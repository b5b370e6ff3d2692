import java.net.URL;
import java.net.URLClassLoader;

/** Runs two classes of one shape in turn. Each is unloaded before the other is loaded at its addresses. */
public class Unloads {
    static void runOnce(String name) throws Exception {
        URL[] path = {Unloads.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            ((Runnable) loader.loadClass(name).getConstructor().newInstance()).run();
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int round = 0; round < 5; round++) {
            runOnce("Unloads$Left");
            System.gc();
            runOnce("Unloads$Right");
            System.gc();
        }
    }

    public static class Left implements Runnable {
        public void run() {
            for (long start = System.nanoTime(); System.nanoTime() - start < 500_000_000; ) {}
        }
    }

    public static class Right implements Runnable {
        public void run() {
            for (long start = System.nanoTime(); System.nanoTime() - start < 500_000_000; ) {}
        }
    }
}
