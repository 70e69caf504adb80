import { after, before } from 'node:test';
import { conformance } from '../ledger/conformance.ts';
import { needsPostgres, type Postgres, startPostgres } from '../support/postgres.ts';
import { tamper } from './support.ts';

const options = needsPostgres();
let server: Postgres | undefined;
before(async () => {
  if (!options.skip) server = await startPostgres();
});
after(() => server?.stop());

conformance('PostgreSQL', { location: () => server.schema(), tamper }, options);
