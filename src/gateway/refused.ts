import { type Refusal, type RefusalCode, refusal } from '../run/refusal.ts';

/** A call that is turned away on its face, before the daemon is asked anything. */
export class Refused extends Error {
  readonly refusal: Refusal;
  readonly status: number;

  constructor(code: RefusalCode, message: string, status: number = code === 'request-invalid' ? 400 : 403) {
    super(message);
    this.status = status;
    this.refusal = refusal(code, 'request', message);
  }
}

/** A caller's name for a field, a model or a route is stored for ever, so only what looks like a name is repeated. */
export function nameOr(fallback: string, name: string): string {
  return /^[\w./:@-]{1,100}$/.test(name) ? name : fallback;
}
