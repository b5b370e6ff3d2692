// Prints what a program could notice of a profiler, and leaves a timer that must not keep it alive.
const inspector = require("node:inspector");

async function main() {
  setTimeout(() => {}, 600_000).unref();
  await new Promise((resolve) => setTimeout(resolve, 700));
  console.log(process.execArgv, process.env.NODE_OPTIONS, inspector.url(), Promise.resolve(1));
  console.log(Object.keys(require.cache).length, process.getActiveResourcesInfo(), new Error().stack);
  process.exitCode = 7;
}

main();
