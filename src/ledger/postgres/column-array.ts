type Value = string | number | Uint8Array | null;

export interface ColumnArray {
  readonly type: keyof typeof OIDS;
  readonly bytes: Buffer;
}

const OIDS = { bigint: 20, bytea: 17, text: 25 } as const;
const HEADER_BYTES = 20;

function sizeOf(value: Value): number {
  if (typeof value === 'string') return Buffer.byteLength(value);
  return typeof value === 'number' ? 8 : (value?.length ?? 0);
}

/**
 * One column of many rows, in PostgreSQL's binary array format. The text format would escape every quote of every
 * leaf, and spell retained content in hex.
 */
export function columnArray(values: readonly Value[]): ColumnArray {
  const sample = values.find((value) => value !== null) ?? '';
  const type = typeof sample === 'string' ? 'text' : typeof sample === 'number' ? 'bigint' : 'bytea';
  const bytes = Buffer.allocUnsafe(values.reduce<number>((size, value) => size + 4 + sizeOf(value), HEADER_BYTES));
  let at = 0;
  // Dimensions, whether there are nulls, element type, length, first index.
  for (const field of [1, Number(values.includes(null)), OIDS[type], values.length, 1])
    at = bytes.writeInt32BE(field, at);
  for (const value of values) {
    let size = 0;
    if (typeof value === 'string') size = bytes.write(value, at + 4);
    else if (value !== null) {
      size = sizeOf(value);
      if (typeof value === 'number') bytes.writeBigInt64BE(BigInt(value), at + 4);
      else bytes.set(value, at + 4);
    }
    at = bytes.writeInt32BE(value === null ? -1 : size, at) + size;
  }
  return { type, bytes };
}
