import type { JSX } from 'preact';
import { Icon } from './icon.tsx';
import { Buttons, type Controls, Heading, InfoBar, withRole } from './parts.tsx';

/** Values on cards, above a row of buttons or, as in File Explorer, a stack of three or more. */
export function DialogLayout({ controls }: Controls): JSX.Element {
  const stacked = withRole(controls, 'button').length > 2;
  return (
    <>
      <div class="w11-body">
        {withRole(controls, 'progressbar').map(({ id, name, value }) => (
          <div key={id} class="w11-subtle" role="progressbar" aria-label={name} aria-valuetext={String(value)}>
            {name} {value}
          </div>
        ))}
        <Heading controls={controls} />
        <div class={stacked ? 'w11-values' : 'w11-values w11-large'}>
          {withRole(controls, 'group').map(({ id, name, value }) => (
            <fieldset key={id} class="w11-card" aria-label={name}>
              {stacked && <Icon of="file" />}
              <div>
                <div class="w11-subtle">{name}</div>
                <div class="w11-value">{value}</div>
              </div>
            </fieldset>
          ))}
        </div>
        <ul class="w11-cards">
          {withRole(controls, 'listitem').map(({ id, name, value }) => (
            <li key={id} class="w11-card">
              <Icon of="file" />
              <span class="w11-grow">{name}</span>
              <span class="w11-subtle">{value}</span>
            </li>
          ))}
        </ul>
        <InfoBar controls={controls} />
        {stacked && <Buttons controls={controls} layout="links" />}
      </div>
      {!stacked && <Buttons controls={controls} layout="footer" />}
    </>
  );
}
