import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { number } from './format.ts';

const STEP = 500;

/** The start of a list that may be very long, and the line that says how much is left and shows more. */
export function useWindow<Item>(items: readonly Item[], first: number): [shown: Item[], rest: JSX.Element | null] {
  const [count, setCount] = useState(first);
  const left = items.length - count;
  if (left <= 0) return [[...items], null];
  return [
    items.slice(0, count),
    <p key="rest" class="rest">
      {number(left)} more not shown.{' '}
      <button type="button" onClick={() => setCount(count + STEP)}>
        Show {left > STEP ? `${STEP} more` : 'all'}
      </button>
    </p>,
  ];
}
