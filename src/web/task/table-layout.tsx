import type { JSX } from 'preact';
import type { Control } from '../../workload/frame.ts';
import { Icon } from './icon.tsx';
import { Buttons, type Controls, Heading, InfoBar, type OneControl, useClickable, withRole } from './parts.tsx';

interface TableRow extends OneControl {
  readonly cells: Control[];
}

/** A frame is flat: each row is followed by its cells. */
function rowsOf(controls: readonly Control[]): TableRow[] {
  const rows: TableRow[] = [];
  for (const control of controls) {
    if (control.role === 'row') rows.push({ control, cells: [] });
    else if (control.role === 'cell') rows.at(-1)?.cells.push(control);
  }
  return rows;
}

function Row({ control, cells }: TableRow): JSX.Element {
  const clickable = useClickable(control);
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' && event.key !== ' ') return;
    event.preventDefault();
    clickable.onClick?.();
  };
  return (
    <tr aria-selected={control.value === true} aria-disabled={!control.enabled} onKeyDown={onKeyDown} {...clickable}>
      <th scope="row">
        <Icon of="window" />
        {control.name}
      </th>
      {cells.map(({ name, value }) => (
        <td key={name}>{value}</td>
      ))}
    </tr>
  );
}

export function TableLayout({ controls }: Controls): JSX.Element {
  const [dialog] = withRole(controls, 'alertdialog');
  const split = dialog ? controls.indexOf(dialog) : controls.length;
  const behind = controls.slice(0, split);
  const rows = rowsOf(behind);
  return (
    <div class="w11-manager">
      <div class="w11-rail" aria-hidden="true">
        {['menu', 'Processes', 'Task Manager', 'history', 'people', 'list'].map((name) => (
          <span key={name}>
            <Icon of={name} />
          </span>
        ))}
      </div>
      <div class="w11-layer">
        <div class="w11-commands">
          <Heading controls={behind} />
          <Buttons controls={behind} layout="actions" />
        </div>
        <table class="w11-table">
          <thead>
            <tr>
              {['Name', ...(rows[0]?.cells.map(({ name }) => name) ?? [])].map((name) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <Row key={row.control.name} {...row} />
            ))}
          </tbody>
        </table>
        <InfoBar controls={behind} />
      </div>
      {dialog && (
        <div class="w11-smoke">
          <div class="w11-modal" role="alertdialog" aria-label={dialog.name} tabIndex={-1}>
            <div class="w11-body">
              <h3 class="w11-heading">{dialog.name}</h3>
              {dialog.value}
            </div>
            <Buttons controls={controls.slice(split)} layout="footer" />
          </div>
        </div>
      )}
    </div>
  );
}
