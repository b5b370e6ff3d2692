function encode(r,e){let n=0;for(let t=0;t<e;t++)n+=JSON.stringify(r).length;return n}const orders=Array.from({length:2e3},(r,e)=>({id:e})),end=Date.now()+3e3;for(;Date.now()<end;)encode(orders,9),encode(orders,1);
//# sourceMappingURL=typed.js.map
