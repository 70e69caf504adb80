import { once } from 'node:events';
import type { Recorder } from '../ledger/recorder.ts';
import { type FetchHandler, serveFetch } from '../loopback-server.ts';
import type { TaskHandle } from './handle.ts';
import { type EpisodeResult, runEpisode } from './run-episode.ts';
import { type SingleEpisodeOptions, singleEpisode } from './serve-task.ts';

/** A page cannot say that it has left, so it counts as gone this long after the end. A late click is still recorded. */
const LINGER_MS = 3000;

export interface PlayOptions extends SingleEpisodeOptions {
  /** Default: a free port on 127.0.0.1. */
  readonly listen?: string;
  /** Called once the page can be opened. Not called if the run is refused. */
  readonly onListening: (url: string) => void;
}

/** One episode as a page on loopback. It resolves shortly after the episode has ended, or when `signal` fires. */
export async function playTask(ledger: Recorder, options: PlayOptions): Promise<EpisodeResult> {
  const plan = singleEpisode(options, 'page');
  const { pageApp } = await import('./page-app.ts');
  let answer: FetchHandler = () => new Response('The episode has not started.', { status: 503 });
  // Listening comes first, so that a port in use leaves no run behind.
  const server = await serveFetch(options.listen ?? '127.0.0.1:0', (request) => answer(request));
  const gone = new AbortController();
  const left = AbortSignal.any([gone.signal, options.signal ?? gone.signal]);
  let linger: NodeJS.Timeout | undefined;

  try {
    return await runEpisode(ledger, plan, async (handle) => {
      const click: TaskHandle['click'] = async (action) => {
        const result = await handle.click(action);
        if (result.done && !left.aborted) linger ??= setTimeout(() => gone.abort(), LINGER_MS);
        return result;
      };
      answer = pageApp({ observe: handle.observe, click }).fetch;
      options.onListening(server.url);
      if (!left.aborted) await once(left, 'abort');
    });
  } finally {
    clearTimeout(linger);
    await server.close();
  }
}
