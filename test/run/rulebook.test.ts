import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import fc from 'fast-check';
import { obstacleToResuming } from '../../src/run/checkpoint.ts';
import { fold, IllegalHistory } from '../../src/run/fold.ts';
import { outcomeOf } from '../../src/run/outcome.ts';
import { receiptOf } from '../../src/run/receipt.ts';
import { receiptSchema } from '../../src/run/receipt-schema.ts';
import { authorizationFor, reviewFacts } from '../support/runs.ts';

const NOW = '2027-01-01T00:00:00.000Z';
const OTHER = 'f'.repeat(64);
const f = reviewFacts(authorizationFor(), { 'src/a.ts': 'a', 'src/b.ts': 'b' });
const bound = [f.opened, f.authorized, ...f.plan];
const sent = [...bound, f.preflight(), f.daemon(), f.attempt(0)];
const first = (verdict = 'pass') => [...sent, f.ended(), f.postflight(), f.accepted(0, verdict)];
const second = (verdict = 'pass') => [
  f.preflight(),
  f.attempt(1),
  f.ended(),
  f.postflight(),
  f.accepted(1, verdict),
  f.closed,
];
const cutOff = { status: null, reply: null, completion: 'unconfirmed' };
const busy = f.ended({ status: 503 });

function given(facts, revokedAt?: number) {
  const events = facts.map((fact, seq) => ({
    seq,
    id: '',
    stream: 'run/01JABCDEFGHJKMNPQRSTVWXYZ0',
    version: seq + 1,
    time: NOW,
    ...fact,
  }));
  return fold(events, () => revokedAt);
}
const receiptAfter = (facts) => receiptSchema.parse(receiptOf(given(facts), OTHER));
const obstacleAfter = (facts) => obstacleToResuming(given(facts), { time: NOW, isRevoked: () => false });

describe('outcomes are derived', () => {
  for (const [a, b, outcome] of [
    ['pass', 'pass', 'passed'],
    ['fail', 'pass', 'failed'],
    ['inconclusive', 'fail', 'failed'],
    ['pass', 'inconclusive', 'inconclusive'],
  ]) {
    test(`${a} and ${b} give ${outcome}`, () =>
      assert.equal(receiptAfter([...first(a), ...second(b)]).outcome, outcome));
  }

  test('a run that nothing ended is incomplete, with no assessment', () => {
    const { outcome, final, assessment, requests } = receiptAfter([...first(), f.preflight(), f.attempt(1)]);
    assert.deepEqual([outcome, final, assessment], ['incomplete', false, null]);
    assert.deepEqual(
      requests.map((request) => request.serverCompletion),
      ['confirmed', 'unconfirmed'],
    );
  });

  test('a changed identity voids the replies before it, and the receipt holds what was seen', () => {
    const receipt = receiptAfter([...first(), f.preflight({ digest: OTHER }), f.refused('identity-changed'), f.closed]);
    assert.deepEqual([receipt.outcome, receipt.final, receipt.assessment], ['refused', true, null]);
    assert.deepEqual([receipt.model.before.digest, receipt.model.after.digest], [receipt.model.approved.digest, OTHER]);
  });

  test('an identity that was never seen is null, not a copy of the approval', () => {
    const missing = { type: 'identity.observed@1', data: { stage: 'preflight', status: 'missing' } };
    const { model, execution } = receiptAfter([...bound, missing, f.refused('identity-missing'), f.closed]);
    assert.deepEqual([model.before, model.after, execution.requested], [null, null, null]);
  });

  test('a retry that never left does not hide an attempt that may have arrived', () => {
    const failed = (completion) => f.ended({ ...cutOff, result: 'connection-failed', completion });
    const { requests } = receiptAfter([
      ...sent,
      failed('unconfirmed'),
      f.preflight(),
      f.attempt(0),
      failed('not-sent'),
    ]);
    assert.deepEqual([requests[0].attempts, requests[0].serverCompletion], [2, 'unconfirmed']);
  });
});

describe('illegal histories', () => {
  const options = f.attempt(0).data.options;
  const retried = [f.preflight(), f.attempt(0), busy];
  const histories = {
    'no preflight': [[...bound, f.attempt(0)], /matching preflight/],
    'no preflight before a retry': [[...sent, busy, f.attempt(0)], /matching preflight/],
    'no look at the daemon': [[...bound, f.preflight(), f.attempt(0)], /daemon was not observed/],
    'an attempt after a mismatch': [[...bound, f.preflight({ digest: OTHER }), f.attempt(0)], /identity-mismatch/],
    'a mismatch refused as something milder': [
      [...bound, f.preflight({ digest: OTHER }), f.refused('transport-failed')],
      /identity-mismatch/,
    ],
    'no postflight': [[...sent, f.ended(), f.accepted(0)], /matching postflight/],
    'a reply after a moved modified_at': [
      [...sent, f.ended(), f.postflight({ modifiedAt: 'later' }), f.accepted(0)],
      /identity-changed/,
    ],
    'a later postflight as a rescue': [
      [...sent, f.ended(), f.postflight({ digest: OTHER }), f.postflight()],
      /identity-changed/,
    ],
    'a retry with another hash': [[...sent, busy, f.preflight(), f.attempt(0, { sha256: OTHER })], /hash is not that/],
    'one retry too many': [[...sent, busy, ...retried, ...retried, f.preflight()], /transport-failed/],
    'a retry of a 500': [[...sent, f.ended({ status: 500 }), f.postflight(), f.preflight()], /transport-failed/],
    'a retry of a deadline': [
      [...sent, f.ended({ ...cutOff, result: 'deadline' }), f.preflight()],
      /deadline-exceeded/,
    ],
    'a deadline that claims completion': [
      [...sent, f.ended({ ...cutOff, result: 'deadline', completion: 'confirmed' })],
      /do not fit/,
    ],
    'an attempt after expiry': [
      [...sent.slice(0, -1), { ...f.attempt(0), time: '2099-01-01T00:00:00.000Z' }],
      /authorization-expired/,
    ],
    'an attempt on the GPU': [[...sent.slice(0, -1), f.attempt(0, { options: { ...options, num_gpu: 1 } })], /options/],
    'other threads': [[...sent.slice(0, -1), f.attempt(0, { options: { ...options, num_thread: 2 } })], /options/],
    'no limit on output': [
      [...sent.slice(0, -1), f.attempt(0, { options: { ...options, num_predict: 0 } })],
      /options/,
    ],
    'an old daemon': [[...bound, f.preflight(), f.daemon({ version: '0.17.9' }), f.attempt(0)], /daemon-unsupported/],
    'a late reply': [
      [...sent, f.ended(), f.postflight(), f.accepted(0, 'pass', { spentMs: 60_001 })],
      /deadline-exceeded/,
    ],
    'a pass with a blocking finding': [
      [
        ...sent,
        f.ended(),
        f.postflight(),
        f.accepted(0, 'pass', { assessment: { ...f.accepted(0, 'fail').data.assessment, verdict: 'pass' } }),
      ],
      /do not earn/,
    ],
    'a skipped request': [[...first(), f.closed], /matching preflight/],
    'a refusal that hides a verdict': [
      [...first('fail'), ...second().slice(0, -1), f.refused('transport-failed')],
      /only run.closed/,
    ],
    'an event after the close': [[...first(), ...second(), f.preflight()], /closed/],
    'a resume after a changed identity': [
      [...first(), f.preflight({ digest: OTHER }), f.refused('identity-changed'), f.resumed],
      /cannot be resumed/,
    ],
    'an id that is not the document’s': [
      [f.opened, { ...f.authorized, data: { ...f.authorized.data, id: OTHER } }],
      /id is not/,
    ],
    'an event that says passed': [[...bound, { type: 'run.closed@1', data: { outcome: 'passed' } }], /malformed/],
  };
  for (const [name, [facts, reason]] of Object.entries(histories)) {
    test(name, () => {
      assert.throws(() => given(facts), { constructor: IllegalHistory, seq: facts.length - 1, message: reason });
    });
  }

  test('a revocation bars later attempts, and leaves earlier ones standing', () => {
    const whole = [...first(), ...second()];
    assert.throws(() => given(whole, first().length), /authorization-revoked/);
    assert.equal(outcomeOf(given(whole, whole.length)), 'passed');
  });
});

describe('checkpoints', () => {
  const again = [f.resumed, f.preflight(), f.daemon()];

  test('an attempt left open by a crash counts in full, and stays on the receipt', () => {
    assert.throws(() => given([...sent, ...again, f.attempt(0, { spentMs: 59_999 })]), /cannot shrink/);
    const { stops, requests } = receiptAfter([...sent, ...again, f.attempt(0, { spentMs: 60_000 })]);
    assert.deepEqual([stops[0].code, stops[0].unconfirmedRequest, requests[0].attempts], ['crashed', 0, 2]);
  });

  test('a request deadline can be resumed, and the total cannot', () => {
    const timedOut = (spentMs) => [
      ...sent,
      f.ended({ ...cutOff, result: 'deadline', spentMs }),
      f.refused('deadline-exceeded', { spentMs }),
    ];
    assert.equal(obstacleAfter(timedOut(60_000)), null);
    assert.equal(obstacleAfter(timedOut(900_000)).code, 'checkpoint-invalid');
  });

  test('a checkpoint needs enough attempts left to finish the plan', () => {
    const tight = reviewFacts(authorizationFor({ lifecycle: { maxRequests: 1 } }));
    const crashed = [tight.opened, tight.authorized, ...tight.plan, tight.preflight(), tight.daemon(), tight.attempt()];
    assert.equal(obstacleAfter(crashed).code, 'budget-exceeded');
  });
});

test('no history passes unless each request had a matching preflight, its own hash and a matching postflight', () => {
  const honest = [...first(), ...second()];
  const spare = [
    ...honest,
    busy,
    f.resumed,
    f.preflight({ digest: OTHER }),
    f.postflight({ digest: OTHER }),
    f.attempt(1, { sha256: OTHER }),
  ];
  const edit = fc.tuple(fc.nat(honest.length), fc.nat(1), fc.option(fc.constantFrom(...spare), { freq: 2 }));
  const letter = ({ type, data }) =>
    data.digest === OTHER || data.sha256 === OTHER
      ? '!'
      : ({
          'identity.observed@1': data.stage === 'preflight' ? '(' : ')',
          'attempt.started@1': data.request,
          'attempt.ended@1': data.status === 200 ? 'k' : 'x',
          'reply.accepted@1': '+',
        }[type] ?? '');
  let passed = 0;
  fc.assert(
    fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
      const facts = edits.reduce((list, [at, drop, add]) => list.toSpliced(at, drop, ...(add ? [add] : [])), honest);
      try {
        if (outcomeOf(given(facts)) !== 'passed') return;
      } catch (error) {
        assert.ok(error instanceof IllegalHistory, error);
        return;
      }
      passed++;
      assert.match(facts.map(letter).join(''), /^[^!]*\(0k\)\+[^!]*\(1k\)\+$/);
    }),
    { seed: 1, numRuns: 5000 },
  );
  assert.ok(passed > 50, `only ${passed} edited histories passed`);
});
