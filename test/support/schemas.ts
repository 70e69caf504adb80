import { join } from 'node:path';
import * as z from 'zod';
import { bundleLineSchema } from '../../src/audit/bundle/bundle-format.ts';
import { controlEvents } from '../../src/ledger/control-events.ts';
import { authorizationSchema } from '../../src/run/authorization.ts';
import { suiteEvents } from '../../src/run/episode-suite.ts';
import { runEvents } from '../../src/run/events.ts';
import { receiptSchema } from '../../src/run/receipt-schema.ts';
import { projectRoot } from './cli.ts';

export const schemaFolder = join(projectRoot, 'ledger-schemas');

const events = Object.entries({ ...runEvents, ...suiteEvents, ...controlEvents });
const sources = [
  ['authorization@1', authorizationSchema],
  ['receipt@1', receiptSchema],
  ['bundle@1', bundleLineSchema],
  ...events.map(([type, schema]) => [`events/${type}`, schema]),
];

/** What `ledger-schemas/` must hold, by path. */
export const schemaFiles = new Map(
  sources.map(([name, schema]) => [
    `${name}.json`,
    `${JSON.stringify({ title: `vouchlog/${name}`, ...z.toJSONSchema(schema) }, null, 2)}\n`,
  ]),
);
