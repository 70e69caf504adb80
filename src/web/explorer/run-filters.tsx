import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { RunQuery } from '../run-query.ts';
import { outcomeTones } from './parts.tsx';
import { href } from './route.ts';
import { useOverview } from './source.ts';

const TYPING_PAUSE_MS = 250;

export function RunFilters({ filter }: { readonly filter: RunQuery }): JSX.Element {
  const answer = useOverview();
  const overview = answer && 'value' in answer ? answer.value : null;
  const changed = (name: keyof RunQuery, value: string): string => href('runs', { ...filter, [name]: value });

  const choice = (name: keyof RunQuery, label: string, values: readonly string[]): JSX.Element => (
    <label>
      {label}
      <select
        value={filter[name] ?? ''}
        onChange={(event) => location.assign(changed(name, event.currentTarget.value))}
      >
        <option value="">Any</option>
        {[...new Set([...values, filter[name] ?? ''])].filter(Boolean).map((value) => (
          <option key={value} value={value}>
            {value}
          </option>
        ))}
      </select>
    </label>
  );
  const day = (name: keyof RunQuery, label: string): JSX.Element => (
    <label>
      {label}
      <input
        type="date"
        value={filter[name]?.match(/^\d{4}-\d\d-\d\d/)?.[0] ?? ''}
        onChange={(event) => location.replace(changed(name, event.currentTarget.value))}
      />
    </label>
  );
  const active = Object.entries(filter) as [keyof RunQuery, string][];
  return (
    <search>
      <div class="filters">
        <Search words={filter.search ?? ''} onSearch={(words) => location.replace(changed('search', words))} />
        {choice('outcome', 'Outcome', Object.keys(outcomeTones))}
        {choice('kind', 'Kind', Object.keys(overview?.kinds ?? {}).sort())}
        {choice('model', 'Model', overview?.models.map(({ tag }) => tag) ?? [])}
        {choice('refusal', 'Refusal', Object.keys(overview?.refusals ?? {}).sort())}
        {day('since', 'Since (UTC)')}
        {day('until', 'Until (UTC)')}
      </div>
      {active.length > 0 && (
        <p class="labels active">
          {active.map(([name, value]) => (
            <a key={name} class="chip" href={changed(name, '')} aria-label={`Remove the filter ${name} ${value}`}>
              <span class="soft">{name}</span> {value} <span class="soft">×</span>
            </a>
          ))}
          <a class="screen-only" href={href('runs')}>
            Clear all
          </a>
        </p>
      )}
    </search>
  );
}

function Search(props: { readonly words: string; onSearch(words: string): void }): JSX.Element {
  const [typed, setTyped] = useState(props.words);
  const newest = useRef(props);
  newest.current = props;
  const input = useRef<HTMLInputElement>(null);
  const pause = useRef<ReturnType<typeof setTimeout>>();
  useEffect(() => {
    if (pause.current === undefined) setTyped(props.words);
  }, [props.words]);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== '/' || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener('keydown', focusOnSlash);
    return () => {
      removeEventListener('keydown', focusOnSlash);
      clearTimeout(pause.current);
    };
  }, []);
  const type = (words: string): void => {
    setTyped(words);
    clearTimeout(pause.current);
    pause.current = setTimeout(() => {
      pause.current = undefined;
      newest.current.onSearch(words);
    }, TYPING_PAUSE_MS);
  };
  return (
    <label class="grow">
      Search
      <input
        ref={input}
        type="search"
        placeholder="Run, digest, approver or label"
        aria-keyshortcuts="/"
        value={typed}
        onInput={(event) => type(event.currentTarget.value)}
      />
    </label>
  );
}
