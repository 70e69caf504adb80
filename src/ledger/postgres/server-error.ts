import { DatabaseError } from 'pg';
import { messageOf, VouchlogError } from '../../errors.ts';
import { Damage } from '../damage.ts';
import { ConnectionLost } from '../store.ts';

const LOST = /^(?:08|57P|25P03)/;

/** By SQLSTATE. */
const ADVICE: readonly [RegExp, string][] = [
  [/^28/, 'Check the user and password in the URL, or PGPASSWORD.'],
  [/^3D000/, 'Create the database first, for example with createdb.'],
  [/^42501/, 'This role lacks a privilege; docs/postgres.md lists what writers, auditors and owners need.'],
  [/^25006/, 'This server is read-only; record on the primary.'],
  [/^55P03/, 'Another program holds its lock; try again when that has ended.'],
  [/^40001/, 'Try again; on a replica, turn hot_standby_feedback on.'],
  [/^53100/, "Check the server's disk and its free space."],
];

export function unavailable(location: string, cause: unknown, advice = ''): VouchlogError {
  // A name with several addresses fails with one error for each, and no message of its own.
  const message = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause).replace(/\.$/, '');
  return new VouchlogError('ledger-unavailable', `Cannot use the ledger ${location}: ${message}. ${advice}`.trim(), {
    cause,
  });
}

export function refusedBy(location: string, error: DatabaseError): VouchlogError {
  return unavailable(location, error, ADVICE.find(([codes]) => codes.test(error.code ?? ''))?.[1]);
}

/** Says what the failure of a statement means for the ledger. Whatever is not the server's answer is a lost connection. */
export function serverError(location: string, error: unknown): Error {
  if (!(error instanceof DatabaseError) || LOST.test(error.code ?? ''))
    return new ConnectionLost(`The connection to ${location} was lost: ${messageOf(error)}.`, { cause: error });
  const { code = '', message } = error;
  if (/^(?:22|54|23502)/.test(code))
    return new VouchlogError('invalid-input', `The ledger cannot hold this value: ${message}.`, { cause: error });
  if (/^(?:23|XX00[12]|42P01|42P10|42703|42804|42883|P0)/.test(code))
    return new Damage(`The tables of ${location} are damaged: ${message}.`, error);
  return refusedBy(location, error);
}
