import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { OneRun, ReplyView } from '../views.ts';
import { bytes, number, plural, time } from './format.ts';
import { Card, Fact, Hash, Mark, Table } from './parts.tsx';
import { useWindow } from './use-window.tsx';

const FILES_SHOWN = 25;

export function Evidence({ view: { receipt } }: OneRun): JSX.Element {
  const { files, omitted, sha256 } = receipt.evidence;
  const [typed, setTyped] = useState('');
  const wanted = typed.trim().toLowerCase();
  const found = files.filter((file) => file.path.toLowerCase().includes(wanted) || file.sha256.startsWith(wanted));
  const [shown, rest] = useWindow(found, FILES_SHOWN);
  const size = files.reduce((sum, file) => sum + file.bytes, 0);
  const leftOut = Object.entries(omitted).map(([reason, count]) => `${number(count)} ${reason}`);
  return (
    <Card title="Evidence" aside={`${plural(files.length, 'file')}, ${bytes(size)}`}>
      <dl class="facts">
        <Fact name="Manifest hash">{sha256 && <Hash of={sha256} />}</Fact>
        <Fact name="Left out">{leftOut.join(', ') || 'nothing'}</Fact>
        {receipt.diff && (
          <Fact name="Change">
            <Hash of={receipt.diff.base} short /> to <Hash of={receipt.diff.head} short />
          </Fact>
        )}
      </dl>
      {files.length > FILES_SHOWN && (
        <label class="find">
          Find a file
          <input
            type="search"
            placeholder="Path or hash"
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
      )}
      <Table head={['Path', 'SHA-256', 'Size#']}>
        {shown.map((file) => (
          <tr key={file.path}>
            <td>
              <code>{file.path}</code> {file.deleted && <span class="chip">deleted</span>}
            </td>
            <td>
              <Hash of={file.sha256} />
            </td>
            <td class="figure">{bytes(file.bytes)}</td>
          </tr>
        ))}
      </Table>
      {found.length === 0 && <p class="rest">No file matches.</p>}
      {rest}
    </Card>
  );
}

export function Replies({ view: { replies, erasures, authorization, attempts } }: OneRun): JSX.Element | null {
  const [shown, rest] = useWindow([...(replies ?? []).entries()], 5);
  const retained = authorization && 'disclosure' in authorization && authorization.disclosure.retain === 'content';
  const answered = attempts.filter(({ ended }) => ended?.status === 200).length;
  if (!retained || (answered === 0 && erasures.length === 0)) return null;
  return (
    <Card title="What the model said" aside={replies && `${number(replies.length)} of ${number(answered)} retained`}>
      {erasures.map(({ seq, time: at, by, reason }) => (
        <p key={seq} class="notice idle">
          Content was erased on {time(at)} UTC by {by}: {reason}
        </p>
      ))}
      {!replies && <p class="soft">Retained content was left out of this report.</p>}
      {shown.map(([index, { request, accepted, said }]) => (
        <div key={index}>
          <h3>
            Request {request + 1}
            {!accepted && ': not accepted, so it does not count'}
          </h3>
          {typeof said === 'string' ? <pre>{said}</pre> : <Findings answer={said} />}
        </div>
      ))}
      {rest}
    </Card>
  );
}

const severityTones = { blocking: 'bad', warning: 'warn', info: 'info' } as const;

function Findings({ answer }: { readonly answer: Exclude<ReplyView['said'], string> }): JSX.Element {
  return (
    <div class="stack said">
      <p>
        <strong>{answer.verdict}:</strong> {answer.summary}
      </p>
      {answer.findings.length > 0 && (
        <Table head={['Severity', 'File', 'Finding']}>
          {answer.findings.map(({ severity, evidence, claim }, index) => (
            <tr key={index}>
              <td class="unbroken">
                <Mark tone={severityTones[severity]}>{severity}</Mark>
              </td>
              <td>
                <code>{evidence}</code>
              </td>
              <td>{claim}</td>
            </tr>
          ))}
        </Table>
      )}
    </div>
  );
}
