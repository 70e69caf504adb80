import type { JSX } from 'preact';
import type { Report } from '../views.ts';
import { plural, time } from './format.ts';
import { Download } from './parts.tsx';
import { useSession } from './source.ts';

export const REPORT_BUNDLE = 'report.bundle';

export function ReportNotice({ report, open }: { readonly report: Report; readonly open: boolean }): JSX.Element {
  const { source } = useSession();
  return (
    <aside class="rendering" aria-label="About this report">
      <p>
        <strong>This file is a rendering, not a proof.</strong> Anyone can edit it. It was written on{' '}
        {time(report.verification.checkedAt ?? '')} UTC and holds {plural(report.runs.length, 'run')} (
        {report.selection}).
      </p>
      {'error' in report.bundle ? (
        <p>
          To check it, run <code>vouchlog verify</code> on the ledger. This file has no bundle: {report.bundle.error}
        </p>
      ) : (
        <details open={open}>
          <summary>How to check it</summary>
          <ol>
            <li>
              Save the sealed events and proofs that are inside this file.{' '}
              <Download name={REPORT_BUNDLE} get={() => source.bundle()}>
                Save the bundle
              </Download>
            </li>
            <li>
              Ask the ledger's owner for the output of <code>vouchlog key</code>. Do not take the key from this file.
            </li>
            <li>
              Run <code>vouchlog verify --bundle {REPORT_BUNDLE} --key KEY</code>. To see these views drawn from the
              checked events, run <code>vouchlog ui --ledger {REPORT_BUNDLE} --key KEY</code>.
            </li>
          </ol>
          {report.bundle.value.unsigned && (
            <p>
              This bundle was made without the private key, so <code>verify</code> takes it only with{' '}
              <code>--allow-unsigned</code>: anyone may have taken whole runs out.
            </p>
          )}
          <p>A bundle proves the runs that are in it, not that there are no others.</p>
        </details>
      )}
    </aside>
  );
}
