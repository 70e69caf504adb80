// Appends to one stream until its standard input ends, and prints each acknowledgement.
import { openLedger } from '../../dist/index.js';

const [location, stream] = process.argv.slice(2);
let more = true;
process.stdin.resume().on('end', () => {
  more = false;
});
const ledger = await openLedger({ location });
for (let n = 0; more; n++) {
  const { seq } = await ledger.append(stream, [{ type: 'counted', data: n }], { expectedVersion: n });
  console.log(seq);
}
await ledger.close();
