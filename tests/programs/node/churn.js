// Keeps the collector moving and reusing closures, scripts and their names for as many seconds as it is told.
// Each script calls `left` or `right`, as its name says, and each of those goes on through closures of its side.
const vm = require("node:vm");

let kept = [];

function litter() {
  kept = Array.from({ length: 3000 }, (_, index) => [index]);
}

function left() {
  const left_2 = () => litter();
  const left_1 = () => left_2();
  left_1();
}

function right() {
  const right_2 = () => litter();
  const right_1 = () => right_2();
  right_1();
}

Object.assign(globalThis, { left, right });
for (let round = 0; performance.now() < 1000 * process.argv[2]; round++) {
  const side = round % 2 ? "left" : "right";
  vm.runInThisContext(`${side}(); // ${round}`, { filename: `/generated/${side}-${round}.js` });
}
