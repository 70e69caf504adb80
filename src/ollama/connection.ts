import { connect, type Socket } from 'node:net';
import HTTPParser from 'bare-http-parser';

const { RESPONSE, DATA, END } = HTTPParser.constants;

type Parsed = ReturnType<HTTPParser['push']>;

const SWITCHING_PROTOCOLS = 101;
const NOT_HTTP = 'the reply is not valid HTTP';
const CUT_SHORT = 'the connection closed in the middle of the reply';
const CLOSED = 'the connection closed before the reply';

/** Hears of one request's reply, until it is `whole` or `lost`. */
export interface Receiver {
  /** What one read brought of the body, which may be nothing. */
  receive(status: number, parts: readonly Buffer[], whole: boolean): void;
  /** `stale`: the daemon had closed this kept connection, or closed it without a word. */
  lost(cause: string, stale: boolean): void;
}

/** Every read lands here and is copied out at once, which spares it a stream. */
const landing = Buffer.allocUnsafeSlow(64 * 1024);

/** One HTTP/1.1 connection, with one request on it at a time. */
export class Connection {
  /** False only while no byte can have left. */
  connected = false;
  readonly #authority: string;
  readonly #socket: Socket;
  readonly #parser = new HTTPParser();
  #receiver: Receiver | undefined;
  #status = 0;
  #answering = false;
  #keptAlive = false;

  constructor(url: URL, onClose: () => void) {
    this.#authority = url.host;
    const callback = (bytes: number): boolean => {
      this.#answering = true;
      this.#read(this.#parser.push(Buffer.from(landing.subarray(0, bytes))), NOT_HTTP);
      return true;
    };
    const host = url.hostname.replace(/^\[|\]$/g, '');
    this.#socket = connect({ host, port: Number(url.port || 80), noDelay: true, onread: { buffer: landing, callback } })
      .on('connect', () => {
        this.connected = true;
      })
      .on('end', () => {
        // A reply that gives no length ends here.
        this.#read(this.#parser.end(), CUT_SHORT);
        this.#lose(CLOSED);
      })
      .on('error', ({ code = 'the connection failed' }: NodeJS.ErrnoException) => this.#lose(code))
      .on('close', () => {
        this.#lose(CLOSED);
        onClose();
      });
  }

  /** Whether the next byte from the daemon would be the start of the answer to a request made now. */
  get reusable(): boolean {
    return this.#keptAlive && this.#socket.writable && this.#socket.writableLength === 0;
  }

  request(path: string, body: Buffer | undefined, receiver: Receiver): void {
    this.#receiver = receiver;
    this.#answering = false;
    const target = `${path} HTTP/1.1\r\nhost: ${this.#authority}\r\n`;
    const socket = this.#socket.ref();
    if (!body) {
      socket.write(`GET ${target}\r\n`);
      return;
    }
    socket.cork();
    socket.write(`POST ${target}content-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n`);
    socket.write(body);
    socket.uncork();
  }

  pause(): void {
    this.#socket.pause();
  }

  resume(): void {
    this.#socket.resume();
  }

  destroy(): void {
    this.#socket.destroy();
  }

  #read(parsed: Parsed, fault: string): void {
    const receiver = this.#receiver;
    const parts: Buffer[] = [];
    // What nobody asked for must never pass as the answer to the next question.
    const progress = receiver && !this.#socket.destroyed ? this.#follow(parsed, parts) : 'broken';
    if (progress === 'broken') {
      this.#lose(fault);
      return;
    }
    if (progress === 'whole') {
      this.#receiver = undefined;
      this.#socket.unref();
      if (this.#parser.drain().length > 0) this.destroy();
    }
    receiver?.receive(this.#status, parts, progress === 'whole');
  }

  /** Reads up to the end of one final reply, and adds what there is of its body to `parts`. */
  #follow(parsed: Parsed, parts: Buffer[]): 'partial' | 'whole' | 'broken' {
    try {
      for (const part of parsed) {
        if (part.type === DATA) parts.push(part.data);
        else if (part.type === RESPONSE && part.code !== SWITCHING_PROTOCOLS) {
          this.#status = part.code;
          this.#keptAlive = part.version === 'HTTP/1.1' && !/close/i.test(part.headers.connection ?? '');
        } else if (part.type !== END) return 'broken';
        else if (this.#status >= 200) return 'whole';
      }
      return 'partial';
    } catch {
      return 'broken';
    }
  }

  #lose(cause: string): void {
    const receiver = this.#receiver;
    this.#receiver = undefined;
    this.destroy();
    receiver?.lost(cause, this.#keptAlive && !this.#answering);
  }
}
