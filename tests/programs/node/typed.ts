// typed.js and its map were made from this with: esbuild typed.ts --minify --sourcemap --sources-content=false
interface Order {
  id: number;
}

function encode(orders: Order[], times: number): number {
  let length = 0;
  for (let time = 0; time < times; time++) length += JSON.stringify(orders).length;
  return length;
}

const orders: Order[] = Array.from({ length: 2000 }, (_, id) => ({ id }));
const end = Date.now() + 3000;
while (Date.now() < end) {
  encode(orders, 9); // large
  encode(orders, 1); // small
}
