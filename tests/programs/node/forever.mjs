// Computes until it is killed, in a callback of a built-in function.
function order(items) {
  return items.toSorted((a, b) => Math.sin(a) - Math.sin(b)); // sorts
}

const items = Array.from({ length: 5000 }, (_, index) => index);
console.log("ready", process.pid);
for (;;) order(items); // orders
