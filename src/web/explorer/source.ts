import { createContext } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../errors.ts';
import type { RunQuery } from '../run-query.ts';
import type { Answer, Overview, Report, RunPage, RunView, Verification } from '../views.ts';

/** The one difference between the live page and the static file. */
export interface Source {
  /** Exactly one of these is set. */
  readonly location?: string;
  readonly report?: Report;
  /** Tells of each change, and gives null while the server does not answer. */
  watch(listener: (verification: Verification | null) => void): void;
  /** Null until the runs have been counted. */
  overview(): Promise<Overview | null>;
  runs(query: RunQuery): Promise<RunPage>;
  run(reference: string): Promise<RunView>;
  csv(query: RunQuery): Promise<Blob>;
  bundle(run?: string): Promise<Blob>;
}

export interface Session {
  readonly source: Source;
  readonly verification: Verification;
  /** The whole ledger has passed its check, and we would hear of a failure. */
  readonly sound: boolean;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  return useContext(SessionContext) as Session;
}

/** Asks again when the ledger changes, and keeps the old answer to the same `question` until the new one is in. */
export function useAnswer<Value>(question: string, ask: (source: Source) => Promise<Value>): Answer<Value> | undefined {
  const { source, verification } = useSession();
  const [held, hold] = useState<{ question: string; revision: number; answer: Answer<Value> }>();
  const awaited = useRef<string>();
  useLayoutEffect(() => {
    const { revision } = verification;
    // A busy ledger can change faster than it answers, so a question is never asked twice at once.
    if (awaited.current === question) return;
    awaited.current = undefined;
    if (held?.question === question && held.revision === revision) return;
    awaited.current = question;
    const settle = (answer: Answer<Value>): void => {
      if (awaited.current !== question) return;
      awaited.current = undefined;
      hold({ question, revision, answer });
    };
    ask(source).then(
      (value) => settle({ value }),
      (error) => settle({ error: messageOf(error) }),
    );
  }, [question, verification.revision, held]);
  return held?.question === question ? held.answer : undefined;
}

export function useOverview(): Answer<Overview | null> | undefined {
  return useAnswer('overview', (source) => source.overview());
}
