// Programs whose split of time is known.
//
//   Split seconds 3    60% and 15% in two calls of one method, and 25% asleep; prints what it measured
//   Split rounds 150   a fixed amount of work, four fifths in one of two calls that are inlined
//   Split dynamic 3    two dynamic methods in turn, each collected before the other is compiled

using System;
using System.Diagnostics;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Split;

public static class Program
{
    private static ulong state = 1;

    // It calls nothing, so once optimised it has no frame of its own.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Compute(int steps)
    {
        ulong value = state;
        for (int step = 0; step < steps; step++)
        {
            value ^= value << 13;
            value ^= value >> 7;
            value ^= value << 17;
        }
        state = value;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static void ComputeInlined(int steps) => Compute(steps);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static void Step()
    {
        ComputeInlined(400); // four fifths
        ComputeInlined(100); // one fifth
    }

    // Its loop runs for so long that the runtime replaces the method in the middle of the call.
    private static void RunRounds(int rounds)
    {
        for (int step = 0; step < rounds * 20_000; step++)
            Step();
    }

    private static TimeSpan ComputeFor(int milliseconds)
    {
        Stopwatch watch = Stopwatch.StartNew();
        while (watch.ElapsedMilliseconds < milliseconds)
            Compute(20_000);
        return watch.Elapsed;
    }

    private static void SplitFor(int seconds)
    {
        Stopwatch watch = Stopwatch.StartNew();
        TimeSpan large = default, small = default;
        for (int round = 0; round < 5 * seconds; round++)
        {
            large += ComputeFor(120); // large
            small += ComputeFor(30); // small
            Thread.Sleep(50); // asleep
        }
        Report(large / watch.Elapsed, small / watch.Elapsed);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void CallThrough(string name)
    {
        DynamicMethod method = new(name, null, [typeof(Action)]);
        ILGenerator code = method.GetILGenerator();
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Callvirt, typeof(Action).GetMethod("Invoke"));
        code.Emit(OpCodes.Call, typeof(Thread).GetMethod("MemoryBarrier"));
        code.Emit(OpCodes.Ret);
        method.CreateDelegate<Action<Action>>()(() => ComputeFor(800));
    }

    private static void TakeTurns(int rounds)
    {
        for (int turn = 0; turn < 2 * rounds; turn++)
        {
            CallThrough(turn % 2 == 0 ? "Left" : "Right");
            for (int collection = 0; collection < 5; collection++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
    }

    private static void Report(double large, double small) =>
        Console.WriteLine($"large {large}\nsmall {small}\nasleep {1 - large - small}");

    public static void Main(string[] arguments)
    {
        int amount = int.Parse(arguments[1]);
        Console.WriteLine($"ready {Environment.ProcessId}");
        if (arguments[0] == "seconds")
            SplitFor(amount);
        else if (arguments[0] == "dynamic")
            TakeTurns(amount);
        else
            RunRounds(amount); // all rounds
    }
}
