import { canonicalJson } from '../../proof/canonical-json.ts';
import { type DsseEnvelope, signEnvelope } from '../../proof/dsse.ts';
import type { SigningKey } from '../../proof/note-key.ts';
import type { Receipt } from '../../run/receipt-schema.ts';

export const PREDICATE_TYPE = 'urn:vouchlog:receipt:1';

/** A signed in-toto statement: the evidence files are its subjects, and the receipt is its predicate. */
export function attest(receipt: Receipt, key: SigningKey): DsseEnvelope {
  // The hash of a deleted file is that of code which the reviewed change took away.
  const files = receipt.evidence.files.filter(({ deleted }) => !deleted);
  // A statement must have a subject, so a run without files is its own.
  const subjects = files.length > 0 ? files : [{ path: `run/${receipt.run}`, sha256: receipt.asOf.leaf }];
  const statement = {
    _type: 'https://in-toto.io/Statement/v1',
    subject: subjects.map(({ path, sha256 }) => ({ name: path, digest: { sha256 } })),
    predicateType: PREDICATE_TYPE,
    predicate: receipt,
  };
  return signEnvelope('application/vnd.in-toto+json', canonicalJson(statement), key);
}
