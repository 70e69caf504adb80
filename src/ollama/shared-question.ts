import { type Exchange, STOPPED } from './transport.ts';

interface Round {
  readonly askers: Set<(exchange: Exchange) => void>;
  readonly stop: AbortController;
}

/**
 * Lets all who ask in one turn of the event loop share one request. Nobody joins a request that has already left, so
 * an answer is never older than the question: a postflight cannot be given what the daemon said before the reply.
 */
export class SharedQuestion {
  readonly #put: (signal: AbortSignal) => Promise<Exchange>;
  #gathering: Round | undefined;
  /** From a round that ended unstopped. A signal is dear to make, and every governed call would need five. */
  #spare: AbortController | undefined;

  constructor(put: (signal: AbortSignal) => Promise<Exchange>) {
    this.#put = put;
  }

  ask(signal: AbortSignal): Promise<Exchange> {
    if (signal.aborted) return Promise.resolve({ ...STOPPED, sent: false });
    this.#gathering ??= this.#gather();
    const { askers, stop } = this.#gathering;
    return new Promise((resolve) => {
      const answer = (exchange: Exchange): void => {
        signal.removeEventListener('abort', leave);
        resolve(exchange);
      };
      const leave = (): void => {
        const sent = this.#gathering?.askers !== askers;
        askers.delete(answer);
        if (sent && askers.size === 0) stop.abort();
        answer({ ...STOPPED, sent });
      };
      askers.add(answer);
      signal.addEventListener('abort', leave);
    });
  }

  #gather(): Round {
    const round: Round = { askers: new Set(), stop: this.#spare ?? new AbortController() };
    this.#spare = undefined;
    setImmediate(async () => {
      this.#gathering = undefined;
      if (round.askers.size === 0) return;
      const exchange = await this.#put(round.stop.signal);
      for (const answer of round.askers) answer(exchange);
      if (!round.stop.signal.aborted) this.#spare = round.stop;
    });
    return round;
  }
}
