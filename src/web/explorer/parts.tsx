import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../errors.ts';
import type { Outcome } from '../../run/outcome.ts';
import type { Answer } from '../views.ts';
import { href } from './route.ts';

export interface Children {
  readonly children?: ComponentChildren;
}

/** `good` is green only inside an element with the class `proven`; see base.css. */
export type Tone = 'good' | 'bad' | 'warn' | 'info' | 'odd' | 'idle';

export const outcomeTones: Readonly<Record<Outcome, Tone>> = {
  passed: 'good',
  completed: 'info',
  failed: 'bad',
  refused: 'warn',
  inconclusive: 'odd',
  invalid: 'odd',
  incomplete: 'idle',
};

const signs: Readonly<Record<Tone, string>> = {
  good: 'M3.5 8.5l3 3 6-7',
  bad: 'M4 4l8 8M12 4l-8 8',
  warn: 'M8 3v6M8 12.5v.01',
  info: 'M8 5.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5',
  odd: 'M3 9c2-4 3-2 5-1s3 3 5-1',
  idle: 'M4 8h8',
};

export function Sign({ tone }: { readonly tone: Tone }): JSX.Element {
  return (
    <svg class="sign" viewBox="0 0 16 16" aria-hidden="true">
      <path d={signs[tone]} />
    </svg>
  );
}

/** Colour is never the only signal: there is a sign and a word too. */
export function Mark({ tone, children }: Children & { readonly tone: Tone }): JSX.Element {
  return (
    <span class={`mark ${tone}`}>
      <Sign tone={tone} />
      {children}
    </span>
  );
}

export function OutcomeBadge({ outcome }: { readonly outcome: string }): JSX.Element {
  const tone = outcomeTones[outcome as Outcome] ?? 'idle';
  return (
    <span class={`badge ${tone}`}>
      <Sign tone={tone} />
      {outcome}
    </span>
  );
}

export function Hash({ of, short }: { readonly of: string; readonly short?: boolean }): JSX.Element {
  return (
    <code class="hash" title={short ? of : undefined}>
      {of.slice(0, 12)}
      {!short && <span class="soft">{of.slice(12)}</span>}
    </code>
  );
}

export function RunLink({ run }: { readonly run: string }): JSX.Element {
  return (
    <a class="run-link" href={href(`runs/${run}`)}>
      {run}
    </a>
  );
}

export function Labels({ labels }: { readonly labels: Readonly<Record<string, unknown>> }): JSX.Element {
  return (
    <span class="labels">
      {Object.entries(labels).map(([key, value]) => (
        <a key={key} class="chip" href={href('runs', { label: `${key}=${value}` })}>
          <span class="soft">{key}=</span>
          {String(value)}
        </a>
      ))}
    </span>
  );
}

export function Card(props: Children & { readonly title: string; readonly aside?: ComponentChildren }): JSX.Element {
  return (
    <section class="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.aside && <span class="soft">{props.aside}</span>}
      </header>
      {props.children}
    </section>
  );
}

export function Fact({ name, children }: Children & { readonly name: string }): JSX.Element {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

/** A heading that ends in `#` is that of a column of numbers. */
export function Table({ head, children }: Children & { readonly head: readonly string[] }): JSX.Element {
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {head.map((name) => (
              <th key={name} scope="col" class={name.endsWith('#') ? 'figure' : undefined}>
                {name.replace(/#$/, '')}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Meter({ share, tone }: { readonly share: number; readonly tone: Tone }): JSX.Element {
  return (
    <span class={`meter ${tone}`} aria-hidden="true">
      <span style={{ width: `${Math.min(1, share) * 100}%` }} />
    </span>
  );
}

export function Download(props: Children & { readonly name: string; get(): Promise<Blob> }): JSX.Element {
  const [busy, setBusy] = useState(false);
  const [fault, setFault] = useState('');
  const save = async (): Promise<void> => {
    if (busy) return;
    setBusy(true);
    setFault('');
    try {
      const address = URL.createObjectURL(await props.get());
      Object.assign(document.createElement('a'), { href: address, download: props.name }).click();
      setTimeout(() => URL.revokeObjectURL(address), 60_000);
    } catch (error) {
      setFault(messageOf(error));
    }
    setBusy(false);
  };
  return (
    <>
      <button type="button" aria-busy={busy} onClick={save}>
        {busy ? 'Preparing…' : props.children}
      </button>
      {fault && (
        <span class="fault bad" role="alert">
          Nothing was downloaded. {fault}
        </span>
      )}
    </>
  );
}

export function Awaited<Value>(props: {
  readonly answer: Answer<Value> | undefined;
  children(value: Value): JSX.Element;
}): JSX.Element {
  const { answer } = props;
  if (!answer) return <p class="empty waiting">Loading…</p>;
  if ('value' in answer) return props.children(answer.value);
  return (
    <p class="notice bad" role="alert">
      {answer.error}
    </p>
  );
}
