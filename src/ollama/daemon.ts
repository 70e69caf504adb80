import type * as z from 'zod';
import { VouchlogError } from '../errors.ts';
import { JsonError, parseJson } from '../proof/parse-json.ts';
import type { Route } from '../run/events.ts';
import { hot } from '../run/hot-schema.ts';
import { isCloudName, localName, sameName } from './model-name.ts';
import { SharedQuestion } from './shared-question.ts';
import type { StopSignal } from './stop.ts';
import { type Exchange, type SendOptions, Transport } from './transport.ts';
import { isRemote, psShape, showShape, tagsShape, versionShape } from './wire.ts';

export type { Exchange, SendOptions };

type QuestionRoute = '/api/version' | '/api/tags' | '/api/ps' | '/api/show';

/** What the daemon sent, for passing on. Never to be recorded. */
type Raw = Readonly<Record<string, unknown>>;

export interface ModelEntry {
  readonly tag: string;
  readonly digest: string;
  readonly modifiedAt: string;
  readonly size: number | null;
  readonly remote: boolean;
  readonly raw: Raw;
}

export type Identity =
  | { readonly status: 'found'; readonly tag: string; readonly digest: string; readonly modifiedAt: string }
  | { readonly status: 'missing' | 'ambiguous' | 'not-local' };

export interface ModelDescription {
  readonly contextLength: number | null;
  readonly capabilities: readonly string[];
  readonly remote: boolean;
  readonly raw: Raw;
}

export interface Resident {
  readonly tag: string;
  readonly digest: string;
  readonly size: number;
  readonly sizeVram: number;
  readonly raw: Raw;
}

/** A question that got no usable answer. The message never quotes the daemon, so it may be recorded. */
export class DaemonFault extends VouchlogError {
  readonly reason: Exclude<Exchange['result'], 'answered'> | 'status' | 'malformed';

  constructor(reason: DaemonFault['reason'], message: string) {
    super('daemon-unavailable', message);
    this.reason = reason;
  }
}

/** One Ollama daemon, at a URL from `parseEndpoint`. It reports what it sees, and records and decides nothing. */
export class Daemon {
  readonly url: URL;
  readonly #transport: Transport;
  readonly #shared = new Map<QuestionRoute, SharedQuestion>();
  /** The daemon is asked every time; only the parsing of identical bytes is saved. */
  readonly #lastAnswers = new Map<QuestionRoute, { body: Buffer; value: unknown }>();

  constructor(url: URL) {
    this.url = url;
    this.#transport = new Transport(url);
    for (const route of ['/api/version', '/api/tags', '/api/ps'] as const)
      this.#shared.set(route, new SharedQuestion((signal) => this.#transport.ask(route, undefined, signal)));
  }

  async version(signal: StopSignal): Promise<string> {
    return (await this.#ask('/api/version', versionShape, signal)).version;
  }

  async models(signal: StopSignal): Promise<ModelEntry[]> {
    const { models } = await this.#ask('/api/tags', tagsShape, signal);
    return models.map((raw) => {
      if (raw.model !== undefined && !sameName(raw.model, raw.name))
        throw new DaemonFault('malformed', 'The answer to /api/tags has an entry with two different names.');
      const remote = isRemote(raw) || isCloudName(raw.name);
      return { tag: raw.name, digest: raw.digest, modifiedAt: raw.modified_at, size: raw.size ?? null, remote, raw };
    });
  }

  /** The one local entry that the daemon would run under this tag. */
  async identify(tag: string, signal: StopSignal): Promise<Identity> {
    if (isCloudName(tag)) return { status: 'not-local' };
    const [entry, another] = (await this.models(signal)).filter((model) => sameName(model.tag, tag));
    if (entry === undefined) return { status: 'missing' };
    if (another !== undefined) return { status: 'ambiguous' };
    if (entry.remote) return { status: 'not-local' };
    return { status: 'found', tag: entry.tag, digest: entry.digest, modifiedAt: entry.modifiedAt };
  }

  /** Ask only about a tag that `identify` found: the daemon forwards this question for a remote one. */
  async show(tag: string, signal: StopSignal): Promise<ModelDescription> {
    const raw = await this.#ask('/api/show', showShape, signal, Buffer.from(JSON.stringify({ model: localName(tag) })));
    const length = raw.model_info?.[`${raw.model_info['general.architecture']}.context_length`];
    return {
      contextLength: typeof length === 'number' && Number.isSafeInteger(length) && length > 0 ? length : null,
      capabilities: raw.capabilities ?? [],
      remote: isRemote(raw),
      raw,
    };
  }

  async resident(signal: StopSignal): Promise<Resident[]> {
    const { models } = await this.#ask('/api/ps', psShape, signal);
    return models.map((raw) => ({ tag: raw.name, digest: raw.digest, size: raw.size, sizeVram: raw.size_vram, raw }));
  }

  /** Sends exactly these bytes, once. Never rejects. */
  send(route: Route, body: Buffer, options: SendOptions): Promise<Exchange> {
    return this.#transport.once(route, body, options);
  }

  close(): void {
    this.#transport.close();
  }

  async #ask<T>(route: QuestionRoute, shape: z.ZodType<T>, signal: StopSignal, question?: Buffer): Promise<T> {
    const exchange = await (this.#shared.get(route)?.ask(signal) ?? this.#transport.ask(route, question, signal));
    if (exchange.result !== 'answered') {
      const advice = exchange.result === 'connection-failed' ? ' Is Ollama running there?' : '';
      throw new DaemonFault(exchange.result, `No answer to ${route} at ${this.url.host}: ${exchange.cause}.${advice}`);
    }
    if (exchange.status !== 200)
      throw new DaemonFault('status', `The daemon answered ${route} with status ${exchange.status}, not 200.`);
    const last = this.#lastAnswers.get(route);
    if (last?.body.equals(exchange.body)) return last.value as T;
    const value = readAnswer(route, shape, exchange.body);
    this.#lastAnswers.set(route, { body: exchange.body, value });
    return value;
  }
}

function readAnswer<T>(route: QuestionRoute, shape: z.ZodType<T>, body: Buffer): T {
  try {
    const { data, error } = hot(shape).safeParse(parseJson(body));
    if (error === undefined) return data;
    const place = error.issues[0]?.path.join('.') || 'the top level';
    throw new DaemonFault('malformed', `The answer to ${route} is missing or malformed at ${place}.`);
  } catch (error) {
    if (error instanceof JsonError) throw new DaemonFault('malformed', `The answer to ${route} has ${error.problem}.`);
    throw error;
  }
}
