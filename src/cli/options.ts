import { type Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_ENDPOINT } from '../ollama/default-endpoint.ts';

export interface LedgerFlags {
  readonly ledger?: string;
  readonly key?: string;
}

export interface JsonFlag {
  readonly json?: boolean;
}

export interface LabelFlag {
  readonly label?: Readonly<Record<string, string>>;
}

/** The library reads the environment variables and supplies the defaults. */
export function withLedger(command: Command): Command {
  return command
    .option('--ledger <location>', 'file or postgres:// URL (VOUCHLOG_LEDGER; default: .vouchlog/ledger.db)')
    .option('--key <vkey|file>', 'the only trusted public key (VOUCHLOG_TRUSTED_KEY; default: your own keys)');
}

export function jsonOption(): Option {
  return new Option('--json', 'print one JSON value');
}

export function endpointOption(): Option {
  return new Option('--endpoint <url>', 'the Ollama daemon, at a literal loopback address').default(DEFAULT_ENDPOINT);
}

export function labelOption(description = 'tag the run; may be repeated'): Option {
  return new Option('--label <key=value>', description).argParser((text, earlier?: Record<string, string>) => {
    const [key, value] = splitPair(text);
    if (earlier && Object.hasOwn(earlier, key)) throw new InvalidArgumentError(`The label ${key} is given twice.`);
    return { ...earlier, [key]: value };
  });
}

export function splitPair(text: string): [key: string, value: string] {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Expected KEY=VALUE.');
  return [text.slice(0, at), text.slice(at + 1)];
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(text);
}

export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

export function withExamples(command: Command, ...examples: readonly string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((line) => `  ${line}`).join('\n')}`);
}
