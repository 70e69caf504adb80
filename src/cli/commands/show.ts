import type { Command } from 'commander';
import align from 'text-table';
import type { Revocation } from '../../ledger/control.ts';
import { loadRun } from '../../ledger/load-run.ts';
import { type Erasure, readErasures } from '../../ledger/read-run.ts';
import type { SealedView } from '../../ledger/sealed-view.ts';
import { counted, limitsOf, narrate, tally } from '../../run/narrate.ts';
import type { Receipt } from '../../run/receipt-schema.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { inline, print, printJson } from '../output.ts';
import { withReading } from '../with-ledger.ts';

interface Story {
  readonly run: string;
  readonly outcome: Receipt['outcome'];
  readonly receipt: Receipt;
  readonly revocation: Revocation | null;
  readonly erasures: readonly Erasure[];
  readonly timeline: readonly { seq: number; time: string; type: string; text: string }[];
  readonly limits: readonly string[];
}

export function define(command: Command): void {
  withExamples(
    withLedger(command).argument('<run>', 'a run id, the start of one, or "latest"').addOption(jsonOption()),
    'vouchlog show latest',
    'vouchlog show 01JABC --json',
  ).action(async (run: string, flags: LedgerFlags & JsonFlag) => {
    const story = await withReading(flags, async (ledger) => storyOf(await ledger.view(), run));
    await (flags.json ? printJson(story) : print(told(story)));
  });
}

async function storyOf(view: SealedView, reference: string): Promise<Story> {
  const { receipt, events } = await loadRun(view, reference);
  return {
    run: receipt.run,
    outcome: receipt.outcome,
    receipt,
    revocation: view.control.revocations.get(receipt.authorization?.id ?? '') ?? null,
    erasures: await readErasures(view, receipt.run),
    timeline: events.map((event) => ({ seq: event.seq, time: event.time, type: event.type, text: narrate(event) })),
    limits: limitsOf(receipt),
  };
}

function told({ receipt, revocation, erasures, timeline, limits }: Story): string {
  const { authorization, model, evidence, assessment, refusal } = receipt;
  const named = (seen: Receipt['model']['before']): string | null => seen && `${seen.tag} ${seen.digest}`;
  const facts: [string, string | null][] = [
    ['Run', `${receipt.run} (${receipt.kind})`],
    ['Outcome', `${receipt.outcome}${refusal ? `: ${refusal.code}` : ''}${receipt.final ? '' : ' (not final)'}`],
    ['Findings', assessment && tally(assessment.findings)],
    [
      'Labels',
      Object.entries(receipt.labels)
        .map((pair) => pair.join('='))
        .join(', '),
    ],
    ['Approved by', authorization && `${authorization.approvedBy}, until ${authorization.expiresAt}`],
    ['Authorization', authorization?.id ?? null],
    ['Revoked', revocation && `${revocation.time} by ${revocation.by}: ${revocation.reason}`],
    ['Approved model', named(model.approved)],
    ['Seen before', named(model.before)],
    ['Seen after', named(model.after)],
    ['Evidence', evidence.sha256 && `${counted(evidence.files.length, 'file')}, ${evidence.sha256}`],
    ...erasures.map(({ time, by, reason }): [string, string] => ['Content erased', `${time} by ${by}: ${reason}`]),
  ];
  return [
    align(facts.flatMap(([name, value]) => (value ? [[name, inline(value)]] : []))),
    timeline.map(({ time, text }) => `${time}  ${inline(text)}`).join('\n'),
    ['What this does not prove:', ...limits].join('\n- '),
  ].join('\n\n');
}
