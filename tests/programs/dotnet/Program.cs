// Spends 60% and 15% of its time in two calls of one small method, and 25% asleep.
//
//   Split seconds 3    keeps to those shares by the clock, however busy the machine is
//   Split rounds 200   does a fixed amount of work, for benchmarks

using System;
using System.Diagnostics;
using System.Threading;

namespace Split;

public static class Program
{
    private static ulong state = 1;

    private static ulong Mix(ulong value)
    {
        value ^= value << 13;
        value ^= value >> 7;
        return value ^ (value << 17);
    }

    private static void Compute(int steps)
    {
        ulong value = state;
        for (int step = 0; step < steps; step++)
            value = Mix(value);
        state = value;
    }

    private static void ComputeUntil(Stopwatch watch, int milliseconds)
    {
        while (watch.ElapsedMilliseconds < milliseconds)
            Compute(20_000);
    }

    private static void TimedRound()
    {
        Stopwatch watch = Stopwatch.StartNew();
        ComputeUntil(watch, 120); // large
        ComputeUntil(watch, 150); // small
        Thread.Sleep(50); // asleep
    }

    private static void FixedRound()
    {
        Compute(8_000_000); // four fifths
        Compute(2_000_000); // one fifth
    }

    public static void Main(string[] arguments)
    {
        int amount = int.Parse(arguments[1]);
        Console.WriteLine("ready");
        if (arguments[0] == "seconds")
        {
            for (int round = 0; round < 5 * amount; round++)
                TimedRound();
        }
        else
        {
            for (int round = 0; round < amount; round++)
                FixedRound();
        }
    }
}
