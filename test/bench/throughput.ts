import assert from 'node:assert/strict';
import { needsPostgres, startPostgres } from '../support/postgres.ts';
import { BULK, closeAll, embeddedStores, OURS, peer, RAW, vouchlog, WRITING } from './contenders.ts';
import { interleaved, mapValues, rate, type Sizes } from './measure.ts';
import { count, fastest, type Row, ratio } from './table.ts';
import { Appends, appendAll, type Contender, fill, STREAM_LENGTH, streamName } from './workload.ts';

const PEERS = ['Emmett', 'evtstore', 'Hypercore'];
const unit = 'events/s';

type Steps = (store: Contender, name: string) => (() => number | Promise<number>)[];

function race(stores: Record<string, Contender>, { rounds, roundMs }: Sizes, stepsOf: Steps) {
  const steps = mapValues(stores, stepsOf);
  return interleaved(
    rounds,
    mapValues(steps, (ofStore) => () => rate(roundMs, ...ofStore)),
  );
}

async function raceOnEmpty(sizes: Sizes, stepsOf: Steps, pragmas = BULK) {
  const stores = await embeddedStores(pragmas);
  return race(stores, sizes, stepsOf).finally(() => closeAll(stores));
}

/** Callers that know nothing of each other. Only raw SQLite is handed their appends ready grouped. */
const appenders =
  (number: number): Steps =>
  (store, name) => {
    const appends = new Appends();
    const callers = Array.from({ length: number }, () => appends.singles());
    const step = (write: () => unknown, events: number) => async () => {
      await write();
      return events;
    };
    if (name === RAW) return [step(() => store.appendTogether(callers.map((caller) => caller.next().value)), number)];
    return callers.map((caller) => step(() => store.append(caller.next().value), 1));
  };

export async function* concurrent(sizes: Sizes): AsyncGenerator<Row> {
  const figures = await raceOnEmpty(sizes, appenders(64));
  const checks = [ratio(figures, fastest(figures, PEERS), { min: 5 }), ratio(figures, RAW, { min: 0.45 })];
  yield { work: '64 concurrent durable appenders', unit, figures, checks };
}

export async function* single(sizes: Sizes): AsyncGenerator<Row> {
  const figures = await raceOnEmpty(sizes, appenders(1), WRITING);
  const checks = [ratio(figures, 'Emmett', { min: 3 }), ratio(figures, RAW, { min: 0.5 })];
  yield { work: 'One append at a time', unit, figures, checks };
}

export async function* batch(sizes: Sizes): AsyncGenerator<Row> {
  const figures = await raceOnEmpty(sizes, (store) => {
    const appends = new Appends();
    return [() => appendAll(store, appends.wholeStreams(100)).then(() => 100 * STREAM_LENGTH)];
  });
  const checks = [ratio(figures, 'Emmett', { min: 3 }), ratio(figures, RAW, { min: 0.35 })];
  yield { work: '100 streams of 10 events at once', unit, figures, checks };
}

export async function* read(sizes: Sizes): AsyncGenerator<Row> {
  const stores = await embeddedStores();
  const row = async (work: string, unit: string, stepsOf: Steps): Promise<Row> => {
    const figures = await race(stores, sizes, stepsOf);
    return {
      work,
      unit,
      figures,
      checks: [ratio(figures, 'Emmett', { min: 2.5 }), ratio(figures, RAW, { min: 0.75 })],
    };
  };
  try {
    for (const store of Object.values(stores)) await fill(store, sizes.read);
    yield await row(`Read a 10-event stream, among ${count(sizes.read)} events`, 'streams/s', (store) => {
      let ordinal = 0;
      const readOne = async () => {
        ordinal = (ordinal + 7919) % (sizes.read / STREAM_LENGTH);
        assert.equal(await store.readStream(streamName(ordinal), ordinal), STREAM_LENGTH);
        return 1;
      };
      return [readOne];
    });
    yield await row(`Scan and parse ${count(sizes.read)} events`, unit, (store) => [
      async () => {
        assert.equal(await store.scan(), sizes.read);
        return sizes.read;
      },
    ]);
  } finally {
    await closeAll(stores);
  }
}

/** As hosts would: each has a connection and a head of its own, and must check what the others have sealed. */
async function fleet(location: string, size: number): Promise<Contender> {
  const hosts: Contender[] = [];
  while (hosts.length < size) hosts.push(await vouchlog(location));
  return {
    append: (request) => hosts[Number.parseInt(request.stream.slice(-2), 16) % size].append(request),
    close: () => Promise.all(hosts.map((host) => host.close())),
  };
}

export async function* postgres(sizes: Sizes): AsyncGenerator<Row> {
  const { skip } = needsPostgres();
  if (skip) return console.error(`Skipped the PostgreSQL rows; ${skip}`);
  const emmett = await peer('emmett-postgres');
  const server = await startPostgres({ fsync: 'on', max_connections: '200' });
  try {
    for (const [work, callers, writers, pools, min] of [
      ['64 concurrent durable appenders', 64, 1, [10, 64], 2],
      ['64 appenders spread over 4 writers', 64, 4, [10, 64]],
      ['one append at a time', 1, 1, [1]],
    ] as const) {
      const stores = { [OURS]: await fleet(await server.database(), writers) };
      for (const pool of pools) stores[`Emmett (pool of ${pool})`] = await emmett(await server.database(), pool);
      const figures = await race(stores, sizes, appenders(callers)).finally(() => closeAll(stores));
      const checks = [ratio(figures, fastest(figures, Object.keys(figures).slice(1)), { min })];
      yield { work: `PostgreSQL: ${work}`, unit, figures, checks };
    }
  } finally {
    await server.stop();
  }
}
