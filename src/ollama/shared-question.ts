import { Stop, type StopSignal } from './stop.ts';
import { type Exchange, STOPPED } from './transport.ts';

interface Round {
  readonly askers: Set<(exchange: Exchange) => void>;
  readonly stop: Stop;
}

/**
 * A question leaves at once, unless the same one is under way. Then all who ask in that turn of the event loop share one
 * request. Nobody joins a request that has already left, so an answer is never older than the question: a postflight
 * cannot be given what the daemon said before the reply.
 */
export class SharedQuestion {
  readonly #put: (signal: StopSignal) => Promise<Exchange>;
  #gathering: Round | undefined;
  #underWay = 0;

  constructor(put: (signal: StopSignal) => Promise<Exchange>) {
    this.#put = put;
  }

  ask(signal: StopSignal): Promise<Exchange> {
    if (signal.aborted) return Promise.resolve({ ...STOPPED, sent: false });
    if (this.#underWay === 0 && !this.#gathering) return this.#send(signal);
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

  async #send(signal: StopSignal): Promise<Exchange> {
    this.#underWay++;
    const exchange = await this.#put(signal);
    this.#underWay--;
    return exchange;
  }

  #gather(): Round {
    const round: Round = { askers: new Set(), stop: new Stop() };
    setImmediate(async () => {
      this.#gathering = undefined;
      if (round.askers.size === 0) return;
      const exchange = await this.#send(round.stop);
      for (const answer of round.askers) answer(exchange);
    });
    return round;
  }
}
