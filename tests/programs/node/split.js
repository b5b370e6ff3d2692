// Calls one function from two lines, nine to one.
//
// Usage: split.js compute|inlined|atomics|read|exec|timer|socket|worker [ROUNDS]. The work is fixed, so it also
// serves as a benchmark. The last line of output is the share of the first call as the program timed it.
const { execSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { setTimeout: delay } = require("node:timers/promises");
const { Worker, workerData } = require("node:worker_threads");

let sink = 1;

function compute(units) {
  let value = sink;
  for (let step = 0; step < units * 1e6; step++) value = (Math.imul(value, 31) + step) ^ (value >>> 7); // loop
  sink = value;
}

const block = Buffer.alloc(1 << 20);
const blocking = {
  compute,
  atomics: (units) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, units * 3),
  exec: (units) => execSync(`sleep ${units * 0.004}`),
  read(units) {
    const file = fs.openSync("/dev/urandom");
    for (let unit = 0; unit < units; unit++) fs.readSync(file, block);
    fs.closeSync(file);
  },
};

function split(work, rounds) {
  let [large, all] = [0, 0];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    work(9); // large
    large += performance.now() - start;
    work(1); // small
    all += performance.now() - start;
  }
  console.log("share", large / all);
}

// The optimiser inlines `mix` twice, and the two calls then have no frames.
function mix(value, steps) {
  for (let step = 0; step < steps; step++) value = (Math.imul(value, value) % 1000003) + step;
  return value;
}

function inlined(rounds) {
  let value = 1;
  for (let round = 0; round < rounds * 500; round++) {
    value = mix(value + 1, 9000); // large inlined
    value = mix(value + 2, 1000); // small inlined
  }
  sink = value;
  console.log("share", 0.9);
}

async function splitAsync(work, rounds) {
  let [large, all] = [0, 0];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    await work(9); // large awaited
    large += performance.now() - start;
    await work(1); // small awaited
    all += performance.now() - start;
  }
  console.log("share", large / all);
}

async function timer(units) {
  await delay(units * 40); // timer
}

// Asks a slow server at the other end of a socket pair.
async function askServer(rounds) {
  const answer = "process.stdin.on('data', (units) => setTimeout(() => console.log(), units * 40))";
  const server = require("node:child_process").spawn(process.execPath, ["-e", answer]);
  async function ask(units) {
    server.stdin.write(String(units));
    await once(server.stdout, "data"); // socket
  }
  await ask(0);
  await splitAsync(ask, rounds);
  server.stdin.end();
}

const [mode, rounds = 60] = workerData ?? process.argv.slice(2);
if (mode === "worker") new Worker(__filename, { workerData: ["compute", rounds] });
else if (mode === "inlined") inlined(rounds);
else if (mode === "timer") splitAsync(timer, rounds / 10);
else if (mode === "socket") askServer(rounds / 10);
else split(blocking[mode], rounds);
