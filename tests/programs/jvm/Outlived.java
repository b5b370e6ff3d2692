/** Like many servers, it runs on in another thread after {@code main} has returned. */
public class Outlived {
    public static void main(String[] arguments) {
        Thread main = Thread.currentThread();
        new Thread(() -> serveAfter(main), "server").start();
    }

    static void serveAfter(Thread main) {
        try {
            main.join();
            System.out.println("ready " + ProcessHandle.current().pid());
            Thread.sleep(120_000); // serves
        } catch (InterruptedException stop) {
            return;
        }
    }
}
