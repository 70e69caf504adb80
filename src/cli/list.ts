import { type Command, Option } from 'commander';
import { inline, print, write } from './output.ts';

export type Row = Readonly<Record<string, unknown>>;
export type ListFormat = 'table' | 'json' | 'jsonl' | 'csv';

export interface ListFlags {
  readonly json?: boolean;
  readonly format?: ListFormat;
}

export interface ListLayout {
  /** The CSV header, for when there may be no row to take it from. */
  readonly columns?: readonly string[];
  /** The columns worth a terminal's width. Default: all. */
  readonly brief?: readonly string[];
}

type Batches = Iterable<readonly Row[]> | AsyncIterable<readonly Row[]>;

export function withListFormat(command: Command): Command {
  return command
    .addOption(new Option('--format <format>', 'how to print the list').choices(['table', 'json', 'jsonl', 'csv']))
    .addOption(new Option('--json', 'the same as --format json').conflicts('format'));
}

/** Prints rows batch by batch, so that a list of any length takes flat memory. */
export async function printList(batches: Batches, flags: ListFlags, layout: ListLayout = {}): Promise<void> {
  const format = flags.json ? 'json' : (flags.format ?? 'table');
  let first = true;
  for await (const rows of batches) {
    if (rows.length === 0) continue;
    if (!(await printers[format](rows, first, layout))) return;
    first = false;
  }
  if (format === 'json') await print(first ? '[]' : ']');
  else if (format === 'csv' && first && layout.columns) await printers.csv([], true, layout);
}

const printers: Record<ListFormat, (rows: readonly Row[], first: boolean, layout: ListLayout) => Promise<boolean>> = {
  json: (rows, first) => print(`${first ? '[' : ','}${rows.map((row) => JSON.stringify(row)).join('\n,')}`),
  jsonl: (rows) => print(rows.map((row) => JSON.stringify(row)).join('\n')),
  async csv(rows, first, { columns }) {
    const { toCsv } = await import('../audit/csv.ts');
    const text = toCsv(rows, first, columns);
    return process.stdout.isTTY ? print(text.replaceAll('\r\n', '\n').trimEnd()) : write(text);
  },
  async table(rows, first, layout) {
    const { default: align } = await import('text-table');
    const columns = layout.brief ?? layout.columns ?? Object.keys(rows[0] ?? {});
    const cell = (value: unknown): string =>
      inline(typeof value === 'object' && value !== null ? JSON.stringify(value) : String(value ?? '-'));
    const lines = align([columns.map(cell), ...rows.map((row) => columns.map((name) => cell(row[name])))]);
    return print(first ? lines : lines.slice(lines.indexOf('\n') + 1));
  },
};
