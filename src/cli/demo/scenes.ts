import Database from 'better-sqlite3';
import { type Verification, verifyLedger } from '../../audit/verify/verify-ledger.ts';
import { openForReading } from '../../ledger/ledger-reader.ts';
import { type Hook, SCRIPTED_DIGEST, SCRIPTED_TAG, scriptedModel } from '../../ollama/scripted-daemon.ts';
import { sha256 } from '../../proof/sha256.ts';
import { tallyOmissions } from '../../review/evidence/evidence.ts';
import type { Receipt } from '../../run/receipt-schema.ts';
import { describeFinding } from '../review/describe.ts';
import { SOURCE_PATH, type Stage } from './stage.ts';

/** What a scene showed. Every value in it is read from the receipt or from verify. */
export interface Played {
  readonly facts: readonly (readonly [name: string, value: string])[];
  /** Whether vouchlog did what the scene is there to show. */
  readonly asExpected: boolean;
  readonly result: { readonly receipt: Receipt } | { readonly before: Verification; readonly after: Verification };
}

export interface Scene {
  readonly title: string;
  readonly story: string;
  play(stage: Stage): Promise<Played>;
}

const OTHER_DIGEST = sha256('another model');
const DEADLINE_SECONDS = 1;

const short = (hash = 'none'): string => hash.slice(0, 12);

const outcome = ({ outcome, refusal, run }: Receipt): [string, string] => [
  'Outcome',
  `${outcome}${refusal ? `: ${refusal.code}` : ''} (run ${run})`,
];

const digests = ({ model }: Receipt): [string, string] => [
  'Model digest',
  `approved ${short(model.approved?.digest)}, before ${short(model.before?.digest)}, after ${short(model.after?.digest)}`,
];

async function pass(stage: Stage): Promise<Played> {
  const findings = [{ claim: 'Prices are summed as floating point.', evidence: SOURCE_PATH, severity: 'warning' }];
  const answer = JSON.stringify({ findings, summary: 'Nothing blocks.', verdict: 'pass' });
  const { receipt, report, omissions } = await stage.review({ answer });
  const { files } = receipt.evidence;
  return {
    facts: [
      outcome(receipt),
      digests(receipt),
      ['Evidence', `${files.map(({ path }) => path).join(', ')}; left out: ${tallyOmissions(omissions)}`],
      ['Request', `SHA-256 ${short(receipt.requests[0]?.sha256)}, recorded before it was sent`],
      ...report.findings.map((finding) => ['Finding', describeFinding(finding)] as const),
    ],
    asExpected: receipt.outcome === 'passed',
    result: { receipt },
  };
}

async function swap(stage: Stage): Promise<Played> {
  const models = [scriptedModel()];
  const repoint: Hook = (call) => {
    models[0] = scriptedModel(SCRIPTED_TAG, OTHER_DIGEST);
    call.proceed();
  };
  const { receipt } = await stage.review({ models, hooks: { '/api/chat': repoint } });
  return {
    facts: [
      outcome(receipt),
      digests(receipt),
      ['Assessment', receipt.assessment?.verdict ?? 'none: the reply is void'],
    ],
    asExpected: receipt.refusal?.code === 'identity-changed',
    result: { receipt },
  };
}

async function miss(stage: Stage): Promise<Played> {
  const { receipt } = await stage.review({ hooks: { '/api/chat': () => {} } }, DEADLINE_SECONDS);
  const [request] = receipt.requests;
  return {
    facts: [
      outcome(receipt),
      ['Request', `attempts: ${request?.attempts}; completion by the daemon: ${request?.serverCompletion}`],
      ['Checkpoint', receipt.final ? 'closed' : 'kept: --resume would continue the run'],
    ],
    asExpected: receipt.refusal?.code === 'deadline-exceeded',
    result: { receipt },
  };
}

async function edit({ ledger }: Stage): Promise<Played> {
  const verify = async (): Promise<Verification> => {
    const reader = await openForReading(ledger);
    return verifyLedger(reader).finally(() => reader.close());
  };
  const said = ({ ok, size, problems }: Verification): string =>
    ok ? `all ${size} events match the seal and the rules` : `${problems[0]?.code}: ${problems[0]?.message}`;

  const before = await verify();
  const file = new Database(ledger.location);
  const guard = file.prepare("select sql from sqlite_master where name = 'events_no_update'").pluck().get() as string;
  file.exec('drop trigger events_no_update');
  file
    .prepare("update events set body = replace(body, ?, ?) where type = 'identity.observed@1'")
    .run(OTHER_DIGEST, SCRIPTED_DIGEST);
  file.exec(guard).close();
  const after = await verify();
  return {
    facts: [
      ['verify, before', said(before)],
      ['verify, after', said(after)],
    ],
    asExpected: before.ok && !after.ok,
    result: { before, after },
  };
}

export const scenes: readonly Scene[] = [
  { title: 'A review passes', story: 'The approved model reviews src/. The .env beside it stays behind.', play: pass },
  {
    title: 'A swapped model',
    story: 'The tag is pointed at other weights in mid-request. The reply says "pass".',
    play: swap,
  },
  {
    title: 'A missed deadline',
    story: `The approval allows ${DEADLINE_SECONDS} second a request. No reply comes.`,
    play: miss,
  },
  {
    title: 'A caught edit',
    story: 'Someone opens the SQLite file and rewrites the record to hide the swap.',
    play: edit,
  },
];
