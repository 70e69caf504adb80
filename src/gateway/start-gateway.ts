import { Server } from 'node:net';
import { VouchlogError } from '../errors.ts';
import { requireLabels } from '../inference/journal.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { parseListen, serveLoopback } from '../loopback-server.ts';
import { Daemon } from '../ollama/daemon.ts';
import { requireEndpoint } from '../ollama/endpoint.ts';
import { ApprovalWatch } from './approval-watch.ts';
import { Approvals, type Authorizations } from './approvals.ts';
import { Client, MAX_BODY_BYTES } from './client.ts';
import type { Context } from './context.ts';
import { route } from './route.ts';

/** As long as Ollama's own queue, so that an app which works without the gateway works with it. */
const DEFAULT_MAX_CALLS = 512;
const MAX_BYTES_AT_ONCE = 8 * MAX_BODY_BYTES;
const EXPIRY_CHECK_MS = 10_000;

export interface GatewayOptions {
  readonly authorizations: Authorizations;
  /** Such as `127.0.0.1:11435`. Port 0 takes any free one. */
  readonly listen: string;
  /** The Ollama daemon, such as `http://127.0.0.1:11434`. */
  readonly endpoint: string;
  readonly labels?: Readonly<Record<string, string>> | undefined;
  /** How many calls are served at once. */
  readonly maxCalls?: number | undefined;
  /** Gets a line for each refusal, fault and approaching expiry. */
  readonly onNotice?: ((message: string) => void) | undefined;
}

export interface Gateway {
  readonly url: string;
  /** The tags that it serves. */
  models(): string[];
  /** Replaces every approval, for later calls. If one is not valid this throws, and nothing changes. */
  reload(authorizations: Authorizations): void;
  /** Takes no more calls, and resolves once those under way are answered and recorded. The ledger stays open. */
  close(): Promise<void>;
  /** Cuts off the calls under way. Each is recorded as interrupted. */
  disconnect(): void;
}

/** Throws what `startGateway` would throw for these options, so that a caller can know before it creates a ledger. */
export function checkGatewayOptions(options: GatewayOptions): { endpoint: URL; approvals: Approvals } {
  const { labels = {}, maxCalls = DEFAULT_MAX_CALLS } = options;
  requireLabels(labels);
  if (!(maxCalls >= 1))
    throw new VouchlogError('invalid-input', `The limit on calls is ${maxCalls}; expected 1 or more.`);
  const endpoint = requireEndpoint(options.endpoint);
  const { host, port } = parseListen(options.listen);
  if (endpoint.host === `${host}:${port}`)
    throw new VouchlogError(
      'invalid-input',
      `The gateway and its daemon cannot both be at ${endpoint.host}. Move one.`,
    );
  return { endpoint, approvals: new Approvals(options.authorizations) };
}

/** Serves the Ollama and OpenAI protocols on loopback, and puts each call through the governed call as one run. */
export async function startGateway(ledger: Ledger, options: GatewayOptions): Promise<Gateway> {
  const { labels = {}, maxCalls = DEFAULT_MAX_CALLS, onNotice: notify = () => {} } = options;
  const { endpoint, approvals } = checkGatewayOptions(options);
  const daemon = new Daemon(endpoint);
  let context: Context = { ledger, daemon, approvals, labels, notify };
  await ledger.requireWritable();

  const underWay = new Map<Client, Promise<unknown>>();
  let closing: Promise<void> | undefined;
  const { url, server, close } = await serveLoopback(options.listen, (request, response) => {
    const client = new Client(request, response);
    const bytes = [client, ...underWay.keys()].reduce((sum, { bodyBytes }) => sum + bodyBytes, 0);
    if (closing || underWay.size >= maxCalls || bytes > MAX_BYTES_AT_ONCE) {
      const why = closing ? 'is stopping' : `is full (${maxCalls} calls or ${MAX_BYTES_AT_ONCE} bytes at once)`;
      return client.fail({ status: 503, code: 'gateway-busy', message: `The gateway ${why}. Try again.` });
    }
    // A call keeps its place until its answer is read, so that slow readers cannot pile answers up.
    underWay.set(
      client,
      Promise.all([route(context, client), client.closed]).then(() => underWay.delete(client)),
    );
  });
  // Ollama never closes an idle connection, and the clients' pools count on that.
  server.keepAliveTimeout = 0;

  const watch = new ApprovalWatch();
  const warn = (): void => {
    for (const warning of watch.newWarnings(context.approvals.all, Date.now())) notify(warning);
  };
  const timer = setInterval(warn, EXPIRY_CHECK_MS);
  warn();

  const drain = async (): Promise<void> => {
    clearInterval(timer);
    // HTTP's own close() would also cut off a finished answer that its client is still reading.
    Server.prototype.close.call(server);
    await Promise.all(underWay.values());
    daemon.close();
    await close();
  };
  return {
    url,
    models: () => context.approvals.all.map(({ document }) => document.model.tag),
    reload(authorizations) {
      context = { ...context, approvals: new Approvals(authorizations) };
      warn();
    },
    close: () => (closing ??= drain()),
    disconnect: () => server.closeAllConnections(),
  };
}
