import type { Answer, Verification } from '../views.ts';
import type { Source } from './source.ts';

const POLL_MS = 700;

/** Addresses are relative, so each carries the token that is in the page's own path. */
async function ask<Value>(path: string, query: object = {}): Promise<Value> {
  const response = await fetch(`${path}?${new URLSearchParams({ ...query })}`);
  if (!response.ok) throw new Error(await response.text());
  const answer: Answer<Value> = await response.json();
  if ('error' in answer) throw new Error(answer.error);
  return answer.value;
}

export function liveSource(location: string): Source {
  return {
    location,
    watch(listener) {
      let last = '';
      const poll = async (): Promise<void> => {
        const verification = await ask<Verification>('verification').catch(() => null);
        if (JSON.stringify(verification) !== last) listener(verification);
        last = JSON.stringify(verification);
        // A hidden tab gets no frames, so it stops asking, and the server stops checking.
        setTimeout(() => requestAnimationFrame(poll), POLL_MS);
      };
      poll();
    },
    overview: () => ask('overview'),
    runs: (query) => ask('runs', query),
    run: (reference) => ask('run', { reference }),
    csv: async (query) => new Blob([await ask<string>('csv', query)]),
    bundle: async (run) => new Blob([await ask<string>('bundle', { run })]),
  };
}
