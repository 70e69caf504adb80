import { Journal } from '../../src/inference/journal.ts';
import { SCRIPTED_DIGEST, SCRIPTED_TAG } from '../../src/ollama/scripted-daemon.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { parseAuthorization } from '../../src/run/parse-authorization.ts';

/** A valid authorization for the scripted model. Each section of `changes` is merged into the one of that name. */
export function authorizationFor(changes: any = {}) {
  const model = { tag: SCRIPTED_TAG, digest: SCRIPTED_DIGEST, ...changes.model };
  const sections = {
    model,
    execution: { schema: 'projectbuddy/ollama-execution@1', modelDigest: model.digest, mode: 'cpu-only', threads: 1 },
    budget: { contextTokens: 8192, outputTokens: 256 },
    lifecycle: { totalSeconds: 900, requestSeconds: 60, maxRequests: 64, maxRetries: 2 },
    disclosure: { include: ['src/**'], images: false, retain: 'hashes' },
  };
  return {
    schema: 'vouchlog/authorization@1',
    approvedBy: 'release-engineering',
    expiresAt: '2099-01-01T00:00:00Z',
    ...changes,
    ...Object.fromEntries(Object.entries(sections).map(([name, section]) => [name, { ...section, ...changes[name] }])),
  };
}

const fact = (type, data) => ({ type: `${type}@1`, data });

/** The facts of a review with no daemon behind it, as parts to put together, rightly or wrongly. */
export function reviewFacts(authorization = authorizationFor(), files: Record<string, string> = { 'src/a.ts': 'a' }) {
  const texts = Object.values(files);
  const bodies = texts.map((text) => `request for ${text}`);
  const identity = { status: 'found', ...authorization.model, modifiedAt: '2026-01-01T00:00:00Z' };
  const reply = { sha256: sha256('reply'), bytes: 5 };
  const { contextTokens, outputTokens } = authorization.budget;
  const options = {
    num_gpu: 0,
    num_thread: authorization.execution.threads,
    num_ctx: contextTokens,
    num_predict: outputTokens,
  };
  const manifest = Object.entries(files).map(([path, text]) => ({
    path,
    sha256: sha256(text),
    bytes: Buffer.byteLength(text),
  }));
  const spentMs = 0;
  return {
    content: new Map([...texts, ...bodies, 'reply'].map((text) => [sha256(text), Buffer.from(text)])),
    opened: fact('run.opened', { kind: 'review', labels: {}, rules: 1, owner: null }),
    authorized: fact('authorization.recorded', { id: parseAuthorization(authorization).id, document: authorization }),
    plan: [
      fact('evidence.listed', { files: manifest, omitted: {} }),
      fact('requests.planned', { requests: bodies.map(sha256), images: false }),
      fact('review.bound', { prompt: 1, diff: null, weights: false }),
    ],
    preflight: (changes = {}) => fact('identity.observed', { stage: 'preflight', ...identity, ...changes }),
    daemon: (changes = {}) =>
      fact('daemon.observed', {
        version: '0.24.0',
        contextLength: null,
        capabilities: ['completion'],
        resident: [],
        ...changes,
      }),
    attempt: (request = 0, changes = {}) =>
      fact('attempt.started', {
        request,
        route: '/api/chat',
        sha256: sha256(bodies[request]),
        bytes: Buffer.byteLength(bodies[request]),
        options,
        spentMs,
        ...changes,
      }),
    ended: (changes = {}) =>
      fact('attempt.ended', {
        result: 'answered',
        status: 200,
        completion: 'confirmed',
        reply,
        released: false,
        spentMs,
        ...changes,
      }),
    postflight: (changes = {}) =>
      fact('identity.observed', { stage: 'postflight', ...identity, residency: 'cpu', ...changes }),
    accepted: (request = 0, verdict = 'pass', changes = {}) =>
      fact('reply.accepted', {
        request,
        assessment: { verdict, findings: { blocking: verdict === 'fail' ? 1 : 0, warning: 0, info: 0 } },
        spentMs,
        ...changes,
      }),
    refused: (code, changes = {}) =>
      fact('run.refused', { code, stage: 'preflight', message: 'Refused.', spentMs, ...changes }),
    resumed: fact('run.resumed', { owner: { host: 'elsewhere', pid: 1, started: null } }),
    closed: fact('run.closed', {}),
  };
}

/**
 * Records a whole review through the rulebook in one commit, one request for each file, and resolves to its id.
 * `ending` is pass, fail, inconclusive, swapped (refused and closed), deadline (refused, resumable) or crashed.
 */
export async function recordReview(
  ledger,
  { ending = 'pass', labels = {}, authorization = authorizationFor(), files }: any = {},
) {
  const f = reviewFacts(authorization, files);
  const sent = [f.preflight(), f.daemon(), f.attempt()];
  const timedOut = { result: 'deadline', status: null, reply: null, completion: 'unconfirmed' };
  const rest =
    {
      swapped: () => [...sent, f.ended(), f.postflight({ digest: sha256('another model') })],
      deadline: () => [...sent, f.ended(timedOut)],
      crashed: () => sent,
    }[ending]?.() ??
    f.plan[1].data.requests.flatMap((_, index) => [
      ...(index === 0 ? sent : [f.preflight(), f.attempt(index)]),
      f.ended(),
      f.postflight(),
      f.accepted(index, ending),
    ]);
  const opening = { kind: 'review', labels, authorization: parseAuthorization(authorization), content: f.content };
  return (await Journal.open(ledger, { ...opening, entries: [...f.plan, ...rest] })).run;
}
