import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { EventView, OneRun } from '../views.ts';
import { between, plural, time } from './format.ts';
import { Card, Hash, OutcomeBadge } from './parts.tsx';
import { useWindow } from './use-window.tsx';

/** A long timeline is cut in the middle, since its end says how the run came out. */
const LAST_SHOWN = 6;

const milestones: Readonly<Record<string, string>> = {
  'authorization.recorded@1': 'info',
  'authorization.rejected@1': 'warn',
  'attempt.started@1': 'info',
  'action.recorded@1': 'info',
  'oracle.judged@1': 'info',
  'run.refused@1': 'warn',
  'run.interrupted@1': 'warn',
  'run.resumed@1': 'info',
};

export function Timeline({ view: { events, receipt } }: OneRun): JSX.Element {
  const [first, rest] = useWindow(events.slice(0, -LAST_SHOWN), 24);
  const entry = ({ seq, type, time: at, words }: EventView): JSX.Element => (
    <li key={seq} class={milestones[type]}>
      <time dateTime={at} title={`${time(at)} UTC`}>
        {between(receipt.startedAt, at)}
      </time>
      <span>
        {words} {type === 'run.closed@1' && <OutcomeBadge outcome={receipt.outcome} />}
      </span>
    </li>
  );
  return (
    <Card title="Timeline" aside="Time from the start">
      <ol class="timeline">
        {first.map(entry)}
        {rest && <li class="gap">{rest}</li>}
        {events.slice(-LAST_SHOWN).map(entry)}
      </ol>
    </Card>
  );
}

export function RawEvents({ view: { events } }: OneRun): JSX.Element {
  const [shown, rest] = useWindow(events, 30);
  return (
    <div class="screen-only">
      <Card title="Raw events" aside={`${plural(events.length, 'event')}, by position in the ledger`}>
        {shown.map((event) => (
          <RawEvent key={event.seq} event={event} />
        ))}
        {rest}
      </Card>
    </div>
  );
}

function RawEvent({ event }: { readonly event: EventView }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details class="raw" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code class="soft">{event.seq}</code>
        <code>{event.type}</code>
        <code class="soft">{event.time}</code>
        <Hash of={event.leaf} />
      </summary>
      {open && <pre>{JSON.stringify(JSON.parse(event.body), null, 2)}</pre>}
    </details>
  );
}
