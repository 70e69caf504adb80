import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type RequestListener, type Server } from 'node:http';
import { type AddressInfo, isIPv4 } from 'node:net';
import { messageOf, VouchlogError } from './errors.ts';

export interface ListenAddress {
  /** As a URL spells it, so IPv6 is in brackets. */
  readonly host: string;
  readonly port: number;
}

export interface LoopbackServer {
  /** Such as `http://127.0.0.1:4100`, with the port that was really taken and no trailing slash. */
  readonly url: string;
  readonly server: Server;
  /** Stops listening and ends every connection. */
  close(): Promise<void>;
}

export type FetchHandler = (request: Request) => Response | Promise<Response>;

/** Whether a host, as a URL spells it, is a literal loopback address. A name is not: it can resolve to anything. */
export function isLoopbackAddress(host: string): boolean {
  return host === '[::1]' || (isIPv4(host) && host.startsWith('127.'));
}

/** Reads `--listen`: `127.0.0.1:PORT`, `[::1]:PORT`, or a port alone. Port 0 takes any free one. */
export function parseListen(text: string): ListenAddress {
  const [, host, digits] = /^(?:http:\/\/)?(?:(.*):)?(\d{1,5})\/?$/.exec(text.trim()) ?? [];
  const port = Number(digits);
  if (!(port <= 65535))
    throw new VouchlogError(
      'invalid-input',
      `Cannot listen on "${text}": expected 127.0.0.1:PORT, with a port up to 65535.`,
    );
  if (host && !isLoopbackAddress(host))
    throw new VouchlogError('invalid-input', `${host} is not a literal loopback address. Listen on 127.0.0.1:${port}.`);
  return { host: host || '127.0.0.1', port };
}

/**
 * Any web page can make a browser call loopback. Its Origin gives it away, or, after DNS rebinding, its Host.
 * `localhost` is safe as a Host, since no page can take that name; the port is free, so that a tunnel works.
 */
export function foreignHeader({ host = '', origin }: IncomingHttpHeaders): 'Host' | 'Origin' | undefined {
  const name = host.replace(/:\d+$/, '').toLowerCase();
  if (name !== 'localhost' && !isLoopbackAddress(name)) return 'Host';
  return origin === undefined || origin.toLowerCase() === `http://${host.toLowerCase()}` ? undefined : 'Origin';
}

/** Serves a `node:http` listener on loopback. A request with a foreign Host or Origin never reaches it. */
export async function serveLoopback(listen: string, listener: RequestListener): Promise<LoopbackServer> {
  const { host, port } = parseListen(listen);
  const server = createServer((request, response) => {
    const foreign = foreignHeader(request.headers);
    if (foreign === undefined) return listener(request, response);
    response.writeHead(403, { 'content-type': 'application/json', connection: 'close' });
    response.end(JSON.stringify({ error: `The ${foreign} header is foreign. Call ${url} from this machine.` }));
  });
  try {
    await once(server.listen(port, host.replace(/^\[|\]$/g, '')), 'listening');
  } catch (cause) {
    const message = `Cannot listen on ${host}:${port} (${messageOf(cause)}). Choose another port with --listen.`;
    throw new VouchlogError('invalid-input', message, { cause });
  }
  const url = `http://${host}:${(server.address() as AddressInfo).port}`;
  const close = (): Promise<void> =>
    new Promise((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  return { url, server, close };
}

/** The same for a fetch-style handler, such as Hono's `app.fetch`. */
export async function serveFetch(listen: string, handler: FetchHandler): Promise<LoopbackServer> {
  const { getRequestListener } = await import('@hono/node-server');
  return serveLoopback(listen, getRequestListener(handler, { overrideGlobalObjects: false }));
}
