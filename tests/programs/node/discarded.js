// Has V8 discard the optimised code of `outer` while a call that was inlined there is under way.
// Usage: node --allow-natives-syntax discarded.js OptimizeFunctionOnNextCall|OptimizeMaglevOnNextCall
const intrinsic = (name) => new Function("target", `%${name}(target)`);
const discard = intrinsic("DeoptimizeFunction");

function slow(isLast) {
  if (!isLast) return 1;
  discard(outer);
  for (const start = performance.now(); performance.now() - start < 2000; );
  return 2;
}

function quick(isLast) {
  return isLast ? 1 : 2;
}

function inner(isLast) {
  return slow(isLast); // inner call
}

function outer(isLast) {
  let sum = quick(isLast);
  sum += inner(isLast); // outer call
  return sum + quick(isLast);
}

[slow, quick].forEach(intrinsic("NeverOptimizeFunction"));
[outer, inner].forEach(intrinsic("PrepareFunctionForOptimization"));
for (let round = 0; round < 10; round++) outer(false);
intrinsic(process.argv[2])(outer);
outer(true);
