import type { JSX } from 'preact';
import { plural } from './format.ts';
import { Mark, Sign } from './parts.tsx';
import { useSession } from './source.ts';

const PROBLEMS_SHOWN = 5;

interface Connected {
  readonly connected: boolean;
}

export function StandingPill({ connected }: Connected): JSX.Element {
  const { source, verification, sound } = useSession();
  const { state, seal, progress } = verification;
  const words = {
    pending: 'Not verified yet',
    verified: `Verified at ${plural(seal?.size ?? 0, 'event')}${source.report ? ', when written' : ''}`,
    failed: 'Verification failed',
  };
  return (
    <div class={sound ? 'standing proven' : 'standing'}>
      {connected && progress !== null && (
        <label class="soft">
          {state === 'pending' ? 'Checking' : 'Checking again'} <progress value={progress} />
        </label>
      )}
      <span role="status">
        <Mark tone={state === 'failed' ? 'bad' : sound ? 'good' : 'idle'}>
          {connected || state === 'failed' ? words[state] : 'Not connected'}
        </Mark>
      </span>
      {seal?.unsigned && <Mark tone="warn">Unsigned selection: runs may have been taken out</Mark>}
    </div>
  );
}

/** Stands above every page for as long as nothing on it can be relied on. */
export function Alarm({ connected }: Connected): JSX.Element | null {
  const { state, problems } = useSession().verification;
  if (state !== 'failed') {
    return connected ? null : (
      <p class="lost warn" role="alert">
        The server does not answer, so this page may be out of date. Run <code>vouchlog ui</code> for a new address.
      </p>
    );
  }
  return (
    <div class="alarm" role="alert">
      <div class="frame">
        <h2>
          <Sign tone="bad" /> This ledger failed verification. Do not rely on anything shown here.
        </h2>
        <ul>
          {problems.slice(0, PROBLEMS_SHOWN).map((problem) => (
            <li key={problem}>{problem}</li>
          ))}
        </ul>
        <p>
          {problems.length > PROBLEMS_SHOWN && 'There is more. '}
          Keep a copy of the ledger as it is, and run <code>vouchlog verify</code> for the full account.
        </p>
      </div>
    </div>
  );
}
