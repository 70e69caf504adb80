import { stringify } from 'csv-stringify/sync';

/** CSV that Excel opens as UTF-8 and never evaluates. Only the `first` batch has the byte-order mark and header. */
export function toCsv(rows: readonly object[], first: boolean, columns?: readonly string[]): string {
  return stringify([...rows], {
    columns,
    bom: first,
    header: first,
    record_delimiter: 'windows',
    quoted_match: /[\r\n;\t]/,
    escape_formulas: true,
    cast: { boolean: String, number: (value) => ({ value: String(value), escape_formulas: false }) },
  });
}
