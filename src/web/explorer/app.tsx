import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Verification } from '../views.ts';
import { ComparePage } from './compare-page.tsx';
import { OverviewPage } from './overview-page.tsx';
import { ReportNotice } from './report-notice.tsx';
import { href, type Route, useRoute } from './route.ts';
import { RunPage } from './run-page.tsx';
import { RunsPage } from './runs-page.tsx';
import { SessionContext, type Source } from './source.ts';
import { Alarm, StandingPill } from './standing.tsx';

const sections = { '': 'Overview', runs: 'Runs', compare: 'Compare' };

function Page({ path: [section, run], query }: Route): JSX.Element {
  if (section === 'compare') return <ComparePage a={query.a ?? ''} b={query.b ?? ''} />;
  if (section !== 'runs') return <OverviewPage />;
  return run ? <RunPage key={run} reference={run} /> : <RunsPage query={query} />;
}

export function App({ source, first }: { readonly source: Source; readonly first: Verification }): JSX.Element {
  const [verification, setVerification] = useState(first);
  const [connected, setConnected] = useState(true);
  useEffect(
    () =>
      source.watch((next) => {
        setConnected(next !== null);
        if (next) setVerification(next);
      }),
    [],
  );

  const route = useRoute();
  const [section = '', run] = route.path;
  const main = useRef<HTMLElement>(null);
  const loaded = useRef(false);
  useLayoutEffect(() => {
    if (loaded.current) main.current?.focus({ preventScroll: true });
    loaded.current = true;
  }, [section, run]);
  useLayoutEffect(() => scrollTo(0, 0), [section, run, route.query.after]);

  const failed = verification.state === 'failed';
  useEffect(() => {
    const place = run ?? sections[section as keyof typeof sections] ?? sections[''];
    document.title = `${failed ? 'FAILED VERIFICATION · ' : ''}${place} · vouchlog`;
  }, [section, run, failed]);

  return (
    <SessionContext.Provider value={{ source, verification, sound: connected && verification.state === 'verified' }}>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <header class={failed ? 'top failed' : 'top'}>
        <div class="frame">
          <span class="wordmark">vouchlog</span>
          <nav aria-label="Views">
            {Object.entries(sections).map(([path, name]) => (
              <a key={path} class="tab" href={href(path)} aria-current={path === section ? 'page' : undefined}>
                {name}
              </a>
            ))}
          </nav>
          <StandingPill connected={connected} />
        </div>
      </header>
      <Alarm connected={connected} />
      <main class="frame" ref={main} tabIndex={-1}>
        {source.report && <ReportNotice report={source.report} open={section === ''} />}
        <Page {...route} />
      </main>
    </SessionContext.Provider>
  );
}
