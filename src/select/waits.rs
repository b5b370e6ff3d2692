//! What a stack was doing: running, or waiting and for what.

use super::{Origin, Words, table_name};
use crate::profile::{Clock, FrameId, Location, Profile, Sample, State};
use serde::Serialize;

/// What a thread was doing in one sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// Computing, or ready to.
    Running,
    /// Waiting for time to pass.
    Asleep,
    /// In I/O, or blocked for a reason that the frames do not show.
    Blocked,
    /// Waiting for a child process to end.
    WaitingForChild,
    /// Waiting for a lock, a queue or another thread's end.
    WaitingForThread,
    /// In `accept`, an event loop or an idle pool.
    WaitingForWork,
    /// Not in the program at all: an idle CPU or engine.
    Idle,
    /// Taking the dump.
    Observing,
}

impl Activity {
    /// Whether it waits for the rest of the program, or for something to do.
    pub fn is_waiting(self) -> bool {
        matches!(self, Activity::WaitingForThread | Activity::WaitingForWork)
    }

    /// Whether it waits for something outside the program, which is a cost like computing.
    pub fn is_blocked_outside(self) -> bool {
        matches!(self, Activity::Asleep | Activity::Blocked | Activity::WaitingForChild)
    }

    /// The words that reports use for it.
    pub fn label(self) -> &'static str {
        match self {
            Activity::Running => "running",
            Activity::Asleep => "asleep",
            Activity::Blocked => "blocked",
            Activity::WaitingForChild => "waiting for a child process",
            Activity::WaitingForThread => "waiting for a thread",
            Activity::WaitingForWork => "waiting for work",
            Activity::Idle => "idle",
            Activity::Observing => "taking the dump",
        }
    }
}

/// Library functions that do little but wait, each by its whole `table_name`.
static WAITS: [(Activity, Words); 5] = [
    (Activity::Asleep, Words::new("
        sleep usleep nanosleep clock_nanosleep clock_nanosleep_time64 semwait_signal mach_wait_until Sleep SleepEx
        NtDelayExecution ZwDelayExecution this_thread.sleep_for thread.sleep Thread.sleep Thread.sleep0
        Thread.sleepNanos Thread.sleepNanos0 TimeUnit.sleep Thread.Sleep Thread.SleepInternal time.Sleep time.sleep
        Kernel.sleep")),
    (Activity::Blocked, Words::new("
        read pread pread64 readv write pwrite pwrite64 writev recv recvfrom recvmsg send sendto sendmsg connect
        fsync fdatasync flock getaddrinfo ReadFile WriteFile NtReadFile NtWriteFile FlushFileBuffers
        SocketInputStream.socketRead0 SocketOutputStream.socketWrite0 NioSocketImpl.read NioSocketImpl.write
        NioSocketImpl.connect SocketDispatcher.read0 FileInputStream.readBytes FileOutputStream.writeBytes
        FileDispatcherImpl.force0 Socket.Receive Socket.Send Socket.Connect NetworkStream.Read RandomAccess.FlushToDisk
        FD.Read FD.Write FD.Fsync socket.readinto socket.create_connection ssl.read ssl.recv_into")),
    (Activity::WaitingForChild, Words::new("
        wait wait3 wait4 waitpid waitid system do_system pclose Child.wait Command.output Command.status
        ProcessImpl.waitFor Process.waitFor Process.WaitForExit Process.Wait Cmd.Wait subprocess.wait
        subprocess._wait subprocess._try_wait subprocess.communicate popen_fork.poll Process.wait
        child_process.spawnSync")),
    (Activity::WaitingForThread, Words::new("
        futex_wait futex_wait_cancelable futex_abstimed_wait futex_abstimed_wait_cancelable
        futex_abstimed_wait_cancelable64 futex_abstimed_wait_common futex_abstimed_wait_common64 lll_lock_wait
        lll_lock_wait_private pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait pthread_join
        pthread_clockjoin_ex pthread_barrier_wait sem_wait sem_timedwait psynch_cvwait psynch_mutexwait ulock_wait
        ulock_wait2 semaphore_wait_trap semaphore_timedwait_trap lwp_park gomp_barrier_wait_end
        gomp_team_barrier_wait_end WaitForSingleObject WaitForSingleObjectEx WaitForMultipleObjects
        WaitForMultipleObjectsEx NtWaitForSingleObject NtWaitForMultipleObjects NtWaitForAlertByThreadId
        ZwWaitForSingleObject ZwWaitForMultipleObjects SleepConditionVariableSRW SleepConditionVariableCS RtlpWaitOnCriticalSection
        condition_variable.wait thread.join futex.futex_wait Condvar.wait Parker.park Mutex.lock_contended
        Object.wait Object.wait0 Unsafe.park Thread.join Monitor.Wait Monitor.ObjWait Monitor.Enter_Slowpath
        WaitHandle.WaitOne WaitHandle.WaitOneNoCheck WaitHandle.WaitAny WaitHandle.WaitAll WaitHandle.WaitMultiple
        ManualResetEventSlim.Wait SemaphoreSlim.Wait Task.SpinThenBlockingWait Task.WaitAll Thread.Join
        runtime.gopark runtime.futex runtime.futexsleep runtime.notesleep runtime.usleep sync.runtime_Semacquire
        sync.runtime_SemacquireMutex sync.runtime_SemacquireWaitGroup sync.runtime_notifyListWait WaitGroup.Wait
        threading.wait threading.join threading._wait_for_tstate_lock threading.acquire ConditionVariable.wait
        Queue.pop Atomics.wait")),
    (Activity::WaitingForWork, Words::new("
        accept accept4 epoll_wait epoll_pwait epoll_pwait2 poll ppoll select pselect pselect6 kevent kevent64
        kevent_id io_getevents io_uring_enter pause sigwait sigwaitinfo sigtimedwait sigsuspend mach_msg_trap
        mach_msg2_trap workq_kernreturn NtWaitForWorkViaWorkerFactory ZwWaitForWorkViaWorkerFactory
        NtRemoveIoCompletion NtRemoveIoCompletionEx GetQueuedCompletionStatus GetQueuedCompletionStatusEx
        NtUserGetMessage NtUserWaitMessage NtUserMsgWaitForMultipleObjectsEx GetMessageW
        VirtualThread.takeVirtualThreadListToUnblock
        ThreadPoolExecutor.getTask ForkJoinPool.awaitWork Reference.waitForReferencePendingList ReferenceQueue.remove
        EPoll.wait EPollArrayWrapper.epollWait KQueue.poll KQueueArrayWrapper.kevent0 WEPoll.wait Native.epollWait
        Native.epollWait0 Net.accept Net.poll NioSocketImpl.accept PlainSocketImpl.socketAccept
        ServerSocketChannelImpl.accept0 LowLevelLifoSemaphore.Wait LowLevelLifoSemaphore.WaitForSignal
        Sys.WaitForSocketEvents Socket.Accept
        runtime.epollwait runtime.netpoll runtime.netpollblock poll.runtime_pollWait FD.Accept signal.signal_recv
        selectors.select selectors.poll socket.accept IO.select TCPServer.accept")),
];

/// Loops that wait in a call that stacks do not show, and so are idle only as the innermost frame.
static IDLE_LOOPS: Words = Words::new(
    "start_wqthread WorkerThread.WorkerThreadStart GateThread.GateThreadStart TimerQueue.TimerThread
    thread._worker Continuation.run XToolkit.waitForEvents WToolkit.eventLoop",
);

/// Frames that mean that nothing ran, whatever the clock.
static IDLE: Words = Words::new(
    "(idle) do_idle cpu_idle cpu_startup_entry default_idle native_safe_halt cpu_idle_mwait machine_idle",
);

/// Whether this is the name of a C function that waits.
pub fn is_system_call(name: &str) -> bool {
    !name.contains('.') && WAITS.iter().any(|(_, words)| words.has(name))
}

/// Whether this library function waits for a thread or for work, which is no cost of its own.
pub fn is_wait(location: Location) -> bool {
    wait_of(location).is_some_and(Activity::is_waiting)
}

fn wait_of(location: Location) -> Option<Activity> {
    wait_named(&table_name(location), location)
}

fn wait_named(name: &str, location: Location) -> Option<Activity> {
    // Debug information can leave a Rust method with a bare name, like a future's `poll`.
    let may_wait = name.contains('.') || !location.file.ends_with(".rs");
    WAITS.iter().find(|(_, words)| may_wait && words.has(name)).map(|&(activity, _)| activity)
}

/// What a frame says, and whether that still holds for the library code that it calls.
#[derive(Clone, Copy)]
struct Wait {
    activity: Activity,
    lasts: bool,
}

/// What the frames of every stack say about it.
pub struct Activities {
    /// Empty if no frame is a wait.
    by_stack: Vec<Option<Wait>>,
    only_running: bool,
    /// Whether states come from the kernel. Others call a thread runnable while it waits for a socket.
    has_true_states: bool,
}

impl Activities {
    pub fn new(profile: &Profile, origins: &[Origin]) -> Self {
        let only_running = profile.capture.clock == Some(Clock::Cpu);
        let has_true_states = profile.capture.format == crate::read::recording::FORMAT.label;
        let wait = |location: Location, origin: Origin| {
            if location.line == 0 && IDLE.has(location.name) {
                return Some(Wait { activity: Activity::Idle, lasts: true });
            }
            let name = (origin != Origin::Own && !only_running).then(|| table_name(location))?;
            let idle_loop =
                IDLE_LOOPS.has(&name).then_some(Wait { activity: Activity::WaitingForWork, lasts: false });
            wait_named(&name, location).map(|activity| Wait { activity, lasts: true }).or(idle_loop)
        };
        let waits: Vec<_> =
            profile.frames.ids().map(|id| wait(profile.frames.location(id), origins[id.index()])).collect();
        if waits.iter().all(Option::is_none) {
            return Activities { by_stack: Vec::new(), only_running, has_true_states };
        }
        // The outermost wait tells its purpose (a sleep may be built on a futex), and own code below
        // a wait is a callback that runs.
        let step = |outer: Option<Wait>, frame: FrameId| {
            outer
                .filter(|outer| outer.lasts && origins[frame.index()] != Origin::Own)
                .or(waits[frame.index()])
        };
        Activities { by_stack: profile.stacks.fold(None, step), only_running, has_true_states }
    }

    /// The frames decide; the reported state comes second.
    pub fn of(&self, sample: Sample) -> Activity {
        match (sample.state, self.by_stack.get(sample.stack.index()).copied().flatten()) {
            (State::Observer, _) => Activity::Observing,
            // A read from the page cache only copies.
            (State::Running, Some(Wait { activity: Activity::Blocked, .. })) if self.has_true_states => {
                Activity::Running
            }
            (_, Some(wait)) => wait.activity,
            (State::Blocked, None) if self.only_running => Activity::Idle,
            (State::Blocked, None) => Activity::Blocked,
            (State::Waiting, None) => Activity::WaitingForThread,
            (State::Running | State::Unknown, None) => Activity::Running,
        }
    }
}
