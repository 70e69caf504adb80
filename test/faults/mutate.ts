import fc from 'fast-check';

const SPLINTERS = [
  ...'\0\n\r\t "\'\\/.,:;=+-*?!@#%&|()[]{}<>09eEZ—é\u202e\ufeff\ud800😀',
  ...[
    '\n\n',
    '\r\n',
    '..',
    '**',
    '\\u0000',
    '\\ud800',
    '1e999',
    '-0',
    '9007199254740993',
    'null',
    '__proto__',
    'constructor',
  ],
];

const edit = fc.record({
  at: fc.nat(),
  length: fc.nat(12),
  by: fc.oneof(
    fc.constantFrom(...SPLINTERS).map((splinter) => () => splinter),
    fc.constantFrom(...SPLINTERS).map((splinter) => (old: string) => splinter + old),
    fc.constantFrom(0, 2, 70, 1500).map((times) => (old: string) => old.repeat(times)),
  ),
});

/** Text that is a few edits away from a valid sample, and so gets deep into its parser. */
export function nearText(...samples: string[]): fc.Arbitrary<string> {
  return fc.tuple(fc.constantFrom(...samples), fc.array(fc.noBias(edit), { maxLength: 3 })).map(([sample, edits]) =>
    edits.reduce((text, { at, length, by }) => {
      const start = at % (text.length + 1);
      return text.slice(0, start) + by(text.slice(start, start + length)) + text.slice(start + length);
    }, sample),
  );
}

const oddValue = fc.oneof(
  fc.constantFrom(undefined, null, true, 0, -1, 0.5, 2 ** 53, 1e308, '', [], {}, [null], [[]], 'x'.repeat(5000)),
  fc.constantFrom(...SPLINTERS),
  fc.constantFrom('__proto__', 'toString', 'toJSON', 'length').map((key) => ({ [key]: 1 })),
  fc.jsonValue({ maxDepth: 2 }),
);

const membersOf = (value): [object, string][] =>
  value instanceof Object ? Object.keys(value).flatMap((key) => [[value, key], ...membersOf(value[key])]) : [];

/** Valid JSON in which members of a sample are missing, of another type, or one edit away. */
export function nearValue(...samples: object[]): fc.Arbitrary<string> {
  const change = fc.tuple(fc.noBias(fc.nat()), oddValue, fc.boolean());
  return fc.tuple(fc.constantFrom(...samples), fc.array(change, { maxLength: 2 })).map(([sample, changes]) => {
    const value = structuredClone(sample);
    const members = membersOf(value);
    for (const [pick, odd, appended] of members.length > 0 ? changes : []) {
      const [parent, key] = members[pick % members.length];
      parent[key] = appended && typeof parent[key] === 'string' && typeof odd === 'string' ? parent[key] + odd : odd;
    }
    return JSON.stringify(value);
  });
}

export const nearJson = (...samples: object[]) =>
  fc.oneof(nearValue(...samples), nearText(...samples.map((sample) => JSON.stringify(sample))));
