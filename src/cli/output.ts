import { VouchlogError } from '../errors.ts';
import { printable } from '../inline.ts';

export { inline } from '../inline.ts';

// A failed write reaches its callback; without a listener it would also end the process.
process.stdout.on('error', () => {});
process.stderr.on('error', () => {});

/**
 * Writes exact bytes to standard output and waits until they are taken. Resolves to false once the reader has gone
 * (`| head`), which is no fault: a stream should stop, and the command keeps its own exit code.
 */
export function write(data: string | Uint8Array): Promise<boolean> {
  return new Promise((resolve, reject) => {
    process.stdout.write(data, (error?: NodeJS.ErrnoException | null) => {
      if (!error || error.code === 'EPIPE' || error.code === 'ERR_STREAM_DESTROYED') resolve(!error);
      else reject(new VouchlogError('unwritable-file', `Cannot write to standard output: ${error.message}`));
    });
  });
}

export function print(text: string): Promise<boolean> {
  return write(`${printable(text)}\n`);
}

export function printJson(value: unknown): Promise<boolean> {
  return print(JSON.stringify(value, null, 2));
}

const URL_PASSWORD = /(?<=postgres(?:ql)?:[/\\]+[^\s:/]*:)\S+(?=@)|(?<=[?&]password=)[^\s&]+/gi;

/** Progress and messages, on standard error. A message may quote a ledger's URL that was given in the wrong place. */
export function note(text: string): void {
  process.stderr.write(`${printable(text.replace(URL_PASSWORD, '***'))}\n`);
}
