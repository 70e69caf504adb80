import { Agent, type ClientRequest } from 'node:http';
import { connect, type Socket } from 'node:net';

/** Kept-alive connections to one address. Node's own pool, made for many, takes a third of a short request's time. */
export class ConnectionPool extends Agent {
  readonly #host: string;
  readonly #port: number;
  readonly #open = new Set<Socket>();
  readonly #idle: Socket[] = [];

  constructor(url: URL) {
    super({ keepAlive: true });
    this.#host = url.hostname.replace(/^\[|\]$/g, '');
    this.#port = Number(url.port || 80);
  }

  /** What `http.request` calls. It gives the socket back with the event `free`, if it may be used again. */
  addRequest(request: ClientRequest): void {
    let socket = this.#idle.pop();
    while (socket && !socket.writable) socket = this.#idle.pop();
    request.reusedSocket = socket !== undefined;
    request.onSocket(socket?.ref() ?? this.#connect());
  }

  #connect(): Socket {
    const socket = connect({ host: this.#host, port: this.#port, noDelay: true });
    this.#open.add(socket);
    return socket
      .on('free', () => this.#keep(socket))
      .on('error', () => {})
      .on('close', () => this.#open.delete(socket));
  }

  #keep(socket: Socket): void {
    // As Node's own pool does. The last request would otherwise stay in memory, with its body and its reply.
    Object.assign(socket, { _httpMessage: null });
    if (this.#idle.length < this.maxFreeSockets) this.#idle.push(socket.unref());
    else socket.destroy();
  }

  override destroy(): void {
    for (const socket of this.#open) socket.destroy();
  }
}
