import { EventEmitter, once } from 'node:events';
import { finished, PassThrough, type Readable, type Writable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';
import type { Agent, TaskHandle } from './handle.ts';
import { mcpServer } from './mcp-server.ts';

/** A probe is written as the server is spawned, so it is already waiting when the server first reads. */
const PROBE_WAIT_MS = 500;

const callShape = z.looseObject({ name: z.string(), arguments: z.looseObject({}).optional() });

export interface McpConnection {
  /** The official client can start a second server just to ask for its versions. That is no episode. */
  readonly onlyProbed: Promise<boolean>;
  /** Answers the client, which waits until now, and resolves when it has left. */
  readonly serve: Agent;
  close(): Promise<void>;
}

export function connectMcp(input: Readable, output: Writable, signal?: AbortSignal): McpConnection {
  const events = new EventEmitter();
  const next = async <Value>(name: string): Promise<Value> => (await once(events, name))[0];
  const [onlyProbed, episode, left] = [next<boolean>('known'), next<TaskHandle>('started'), next<void>('left')];
  let probed = false;
  const silence = setTimeout(async () => {
    // After a stall, timers fire before the waiting input is read.
    await nextTurn();
    if (!probed) events.emit('known', false);
  }, PROBE_WAIT_MS);

  // The transport must not see the input end: it would drop the answers to the calls that came before.
  const endless = input.pipe(new PassThrough(), { end: false });
  const transport = new StdioServerTransport(endless, output);
  const serving = serveStdio(() => mcpServer(episode), { transport });
  const deliver = transport.onmessage;
  transport.onmessage = async (message) => {
    clearTimeout(silence);
    const { method, params } = 'method' in message ? message : { method: undefined, params: undefined };
    if (method === 'server/discover') probed = true;
    else {
      events.emit('known', false);
      const handle = await episode;
      // The SDK turns such a call away before any handler runs.
      if (method === 'tools/call' && !callShape.safeParse(params).success) void handle.click(params);
    }
    deliver?.(message);
  };

  const leave = (): void => {
    events.emit('known', probed);
    events.emit('left');
  };
  transport.onclose = leave;
  const stopWatching = finished(input, { writable: false }, () => setImmediate(leave));
  signal?.addEventListener('abort', leave);
  if (signal?.aborted) leave();

  return {
    onlyProbed,
    async serve(handle) {
      events.emit('started', handle);
      await left;
      // Calls that came just before the end of the input are still on their way to the broker.
      await nextTurn();
    },
    close() {
      clearTimeout(silence);
      stopWatching();
      input.unpipe(endless);
      signal?.removeEventListener('abort', leave);
      return serving.close();
    },
  };
}
