import { type JSX, render } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { ClickResult, View } from '../../harness/handle.ts';
import { FrameView } from './frame-view.tsx';
import { Icon } from './icon.tsx';
import './page.css';

const STEPS: Readonly<Record<string, number>> = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };

/** Arrow keys move among the clickable siblings: rows, pages or buttons. */
function moveFocus(event: KeyboardEvent): void {
  const step = STEPS[event.key];
  const from = event.target as HTMLElement;
  if (!step || !from.dataset.control) return;
  const group = [...(from.parentElement?.querySelectorAll<HTMLElement>('[data-control][tabindex="0"]') ?? [])];
  group.at((group.indexOf(from) + step) % group.length)?.focus();
  event.preventDefault();
}

/** A dialog takes the focus, and the window gets it back when the focused control has gone. */
function keepFocus(): void {
  const dialog = document.querySelector<HTMLElement>('[role="alertdialog"]');
  if (dialog) dialog.focus();
  else if (!document.activeElement?.matches('[tabindex="0"]')) document.querySelector('section')?.focus();
}

function Taskbar({ open }: { readonly open: string }): JSX.Element {
  return (
    <div class="taskbar" aria-hidden="true">
      <span class="start">
        <i />
        <i />
        <i />
        <i />
      </span>
      <span class="search">
        <Icon of="search" />
        Search
      </span>
      <span class="app files">
        <Icon of="folder" />
      </span>
      <span class="app open">
        <Icon of={open} />
      </span>
      <span class="tray">
        <Icon of="wifi" />
        <Icon of="volume" />
      </span>
    </div>
  );
}

function Desktop({ first }: { readonly first: View }): JSX.Element {
  const [{ frame, done, message }, setView] = useState<View & Pick<ClickResult, 'message'>>(first);
  const [busy, setBusy] = useState(false);
  useLayoutEffect(keepFocus, [frame.id]);

  const click = async (control: string): Promise<void> => {
    if (busy) return;
    setBusy(true);
    try {
      const response = await fetch('/click', { method: 'POST', body: JSON.stringify({ frame: frame.id, control }) });
      if (!response.ok) throw new Error(response.statusText);
      setView(await response.json());
    } catch {
      setView({ frame, done, message: 'The server did not answer. Is "vouchlog task play" still running?' });
    } finally {
      setBusy(false);
    }
  };

  return (
    <>
      <main aria-busy={busy} onKeyDown={moveFocus}>
        <FrameView frame={frame} onClick={done ? undefined : click} />
      </main>
      <div class="toast" aria-live="polite">
        {message ?? (done ? 'The episode has ended. You can close this page.' : null)}
      </div>
      <Taskbar open={frame.window} />
    </>
  );
}

const first: View = JSON.parse(document.getElementById('view')?.textContent ?? '');
document.title = first.frame.window;
render(<Desktop first={first} />, document.body);
