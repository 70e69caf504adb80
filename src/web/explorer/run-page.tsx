import type { JSX } from 'preact';
import type { OneRun } from '../views.ts';
import { Attempts, Checkpoint } from './attempt-cards.tsx';
import { RawEvents, Timeline } from './event-cards.tsx';
import { Evidence, Replies } from './evidence-cards.tsx';
import { between, plural, time } from './format.ts';
import { headline } from './headline.ts';
import { Approval, Execution, Identity } from './model-cards.tsx';
import { Awaited, Download, Fact, Labels, Mark, OutcomeBadge, outcomeTones, RunLink } from './parts.tsx';
import { REPORT_BUNDLE } from './report-notice.tsx';
import { href } from './route.ts';
import { useAnswer, useSession } from './source.ts';
import { TaskSteps } from './task-steps.tsx';

export function RunPage({ reference }: { readonly reference: string }): JSX.Element {
  const answer = useAnswer(reference, (source) => source.run(reference));
  return <Awaited answer={answer}>{(view) => <Run view={view} />}</Awaited>;
}

function Run({ view }: OneRun): JSX.Element {
  const { source, sound } = useSession();
  const { receipt } = view;
  const { run } = receipt;
  return (
    <div class={sound && receipt.final ? 'stack proven' : 'stack'}>
      <div class="title">
        <h1>
          <span class="soft">Run</span> <code>{run}</code>
        </h1>
        <div class="actions">
          <a class="button" href={href('compare', { a: run })}>
            Compare…
          </a>
          <Download name={`${run}.receipt.json`} get={async () => new Blob([`${JSON.stringify(receipt, null, 2)}\n`])}>
            Download receipt
          </Download>
          <Download name={source.report ? REPORT_BUNDLE : `${run}.bundle`} get={() => source.bundle(run)}>
            Download bundle
          </Download>
        </div>
      </div>
      <ReceiptCard view={view} />
      {view.steps.length > 0 && <TaskSteps view={view} />}
      <div class="columns">
        <div class="stack">
          {receipt.model.approved && <Identity view={view} />}
          {receipt.model.approved && <Execution view={view} />}
          {view.attempts.length > 0 && <Attempts view={view} />}
          {!receipt.model.approved && <Approval view={view} />}
          <Checkpoint view={view} />
        </div>
        <div class="stack">
          <Timeline view={view} />
          {receipt.model.approved && <Approval view={view} />}
        </div>
      </div>
      <Replies view={view} />
      {receipt.evidence.sha256 && <Evidence view={view} />}
      <RawEvents view={view} />
    </div>
  );
}

function ReceiptCard({ view }: OneRun): JSX.Element {
  const { receipt, limits } = view;
  const { startedAt, endedAt, labels, refusal } = receipt;
  const failed = useSession().verification.state === 'failed';
  const [sentence, detail] = headline(receipt);
  return (
    <section class={`card verdict receipt ${failed ? 'bad' : outcomeTones[receipt.outcome]}`} aria-label="Receipt">
      <div>
        <p class="standing-line">
          <OutcomeBadge outcome={receipt.outcome} /> <Proof view={view} />
        </p>
        <h2 class="headline">{sentence}</h2>
        <p>{detail}</p>
        <dl class="facts">
          <Fact name="Kind">{receipt.kind}</Fact>
          <Fact name="Approved by">{receipt.authorization?.approvedBy ?? 'nobody'}</Fact>
          <Fact name="Started (UTC)">{time(startedAt)}</Fact>
          {endedAt && <Fact name="Took">{between(startedAt, endedAt)}</Fact>}
          {Object.keys(labels).length > 0 && (
            <Fact name="Labels">
              <Labels labels={labels} />
            </Fact>
          )}
          {refusal?.resume && (
            <Fact name="Was to resume">
              <RunLink run={refusal.resume.run} />
            </Fact>
          )}
        </dl>
      </div>
      <div class="limits">
        <h3>What this does not prove</h3>
        <ul>
          {limits.map((limit) => (
            <li key={limit}>{limit}</li>
          ))}
        </ul>
      </div>
    </section>
  );
}

function Proof({ view: { receipt, events } }: OneRun): JSX.Element {
  const { source, verification, sound } = useSession();
  if (verification.state === 'failed') return <Mark tone="bad">Not proven: the ledger failed verification</Mark>;
  const matched = `Its ${plural(events.length, 'event')} ${source.report ? 'matched' : 'match'} the seal`;
  if (!sound) return <Mark tone="idle">{matched}; the ledger as a whole is not verified</Mark>;
  if (!receipt.final) return <Mark tone="idle">{matched}; the run is open, so more may follow</Mark>;
  return <Mark tone="good">{matched}, and the run is closed</Mark>;
}
