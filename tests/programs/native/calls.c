// Counts the ways in which system calls could give a profiler away.
#include "work.h"
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/wait.h>

static int poller, sockets[2], interrupted;
static volatile sig_atomic_t handled;

static void wait_in(int call, long microseconds) {
    struct epoll_event event;
    struct timespec limit = {0, microseconds * 1000};
    struct timeval socket_limit = {0, microseconds};
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGRTMAX);
    char byte;
    if (call == 2) setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &socket_limit, sizeof socket_limit);
    long result = call == 0   ? epoll_wait(poller, &event, 1, (microseconds + 999) / 1000)
                  : call == 1 ? sigtimedwait(&never, NULL, &limit)
                              : read(sockets[0], &byte, 1);
    // A call that is restarted with wrong arguments fails in other ways than with EINTR.
    interrupted += result < 0 && errno != EAGAIN;
}

static void count_signal(int number) { handled += number != 0; }

// Sends this process a signal every 200 µs from a child.
static pid_t pester(int number, int times) {
    pid_t parent = getpid(), child = fork();
    if (child) return child;
    for (; times && !sigqueue(parent, number, (union sigval){0}); times--) usleep(200);
    _exit(0);
}

int main(int count, char **words) {
    poller = epoll_create1(0);
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    if (!strcmp(words[1], "long")) {
        double longest = 0;
        for (int call = 0; call < 3; call++) {
            double start = now();
            wait_in(call, 300000);
            if (now() - start > longest) longest = now() - start;
        }
        printf("longest %f\n", longest);
    } else if (!strcmp(words[1], "race")) {
        // Short waits between short spins, so that pauses meet a thread that is entering a call.
        pid_t child = pester(SIGWINCH, -1);
        for (double end = now() + 3; now() < end;) {
            spin(rand() % 40 / 1e6);
            wait_in(rand() % 20 ? 1 : rand() % 2 * 2, 20);
        }
        kill(child, SIGKILL);
    } else if (!strcmp(words[1], "signals")) {
        signal(SIGRTMIN, count_signal);
        pid_t child = pester(SIGRTMIN, 3000);
        while (!waitpid(child, NULL, WNOHANG)) spin(0.0001);
        printf("handled %d\n", handled);
        signal(SIGALRM, count_signal);
        ualarm(50000, 50000);
        wait_in(0, 900000);
        ualarm(0, 0);
    } else if (!strcmp(words[1], "alarms")) {
        // The signal gets through only within the wait, so each one must end a wait with EINTR.
        sigset_t alarm, none;
        sigemptyset(&alarm);
        sigaddset(&alarm, SIGALRM);
        sigprocmask(SIG_BLOCK, &alarm, &none);
        signal(SIGALRM, count_signal);
        ualarm(300, 300);
        for (double end = now() + 3; now() < end;)
            interrupted += epoll_pwait(poller, &(struct epoll_event){0}, 1, -1, &none) < 0 && errno == EINTR;
        printf("handled %d\n", handled);
    }
    printf("interrupted %d\n", interrupted);
    return count != 2;
}
