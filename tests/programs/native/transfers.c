// usage: transfers write|writev|send|sendmsg|recv|zero|random|alarm|stall
// Moves megabytes in single blocking calls for half a second, and counts the calls that came back short
// and the bytes that arrived wrong. With alarm or stall, it makes one write whose reader stops halfway.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SIZE (251 * 8192)
#define HUGE (400 << 20)
static unsigned char block[SIZE], received[SIZE];
static const char *mode;

static int is(const char *name) { return !strcmp(mode, name); }

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static long move(int end, int zero) {
    struct iovec parts[] = {{block, 9}, {block + 9, SIZE / 2}, {0, 0}, {block + 9 + SIZE / 2, SIZE / 2 - 9}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 4};
    if (is("writev")) return writev(end, parts, 4);
    if (is("sendmsg")) return sendmsg(end, &message, MSG_NOSIGNAL);
    if (is("zero")) return read(zero, block, SIZE);
    if (is("random")) return getrandom(block, SIZE, 0);
    return is("send") ? send(end, block, SIZE, 0) : write(end, block, SIZE);
}

static void move_blocks(int end) {
    int shortened = 0, zero = open("/dev/zero", O_RDONLY);
    for (double start = now(); now() < start + 0.5;) shortened += move(end, zero) < SIZE;
    printf("shortened %d\n", shortened);
}

static void check_blocks(int end) {
    long shortened = 0, wrong = 0, place = 0, length;
    while ((length = is("recv") ? recv(end, received, SIZE, MSG_WAITALL) : read(end, received, 30000)) > 0) {
        shortened += is("recv") && length < SIZE;
        wrong += memcmp(received, block + place % 251, length) != 0;
        place += length;
    }
    printf("short_reads %ld\nwrong %ld\n", shortened, wrong);
}

static void on_alarm(int number) { (void)number; }

static void write_once(int end, pid_t reader) {
    signal(SIGALRM, on_alarm);
    printf("written %ld\n", (long)write(end, calloc(HUGE, 1), HUGE));
    kill(reader, SIGUSR1);
}

static void stall_halfway(int end, const sigset_t *go_on) {
    long total = 0, length;
    while (total < HUGE / 2 && (length = read(end, received, SIZE)) > 0) total += length;
    printf("stalled\n");
    fflush(stdout);
    if (is("alarm")) kill(getppid(), SIGALRM);
    sigtimedwait(go_on, NULL, &(struct timespec){.tv_sec = 30});
    while ((length = read(end, received, SIZE)) > 0) total += length;
    printf("received %ld\n", total);
}

int main(int count, char **words) {
    int ends[2];
    sigset_t go_on;
    mode = words[count - 1];
    sigemptyset(&go_on);
    sigaddset(&go_on, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go_on, NULL);
    for (int i = 0; i < SIZE; i++) block[i] = i % 251;
    int stalls = is("alarm") || is("stall");
    if (stalls || is("write") || is("writev") ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) return 1;
    pid_t reader = fork();
    close(ends[!reader]);
    if (!reader) {
        stalls ? stall_halfway(ends[0], &go_on) : check_blocks(ends[0]);
        return 0;
    }
    stalls ? write_once(ends[1], reader) : move_blocks(ends[1]);
    close(ends[1]);
    return wait(NULL) < 0;
}
