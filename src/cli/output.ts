import { VouchlogError } from '../errors.ts';

// Control characters and direction overrides could redraw the terminal or reorder what it shows.
const UNSAFE_IN_TEXT = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;
const UNSAFE_IN_LINE = /[\p{Cc}\p{Bidi_Control}]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Someone else's text, made safe to put inside one line of ours. */
export function inline(text: string): string {
  return text.replace(UNSAFE_IN_LINE, escaped);
}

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

/** Prints a result. The escapes are JSON's own, so JSON text keeps its value. */
export function print(text: string): Promise<boolean> {
  return write(`${text.replace(UNSAFE_IN_TEXT, escaped)}\n`);
}

export function printJson(value: unknown): Promise<boolean> {
  return print(JSON.stringify(value, null, 2));
}

/** Progress and messages, on standard error. */
export function note(text: string): void {
  process.stderr.write(`${text.replace(UNSAFE_IN_TEXT, escaped)}\n`);
}
