import type { JSX } from 'preact';
import { Icon } from './icon.tsx';
import { Buttons, type Controls, Heading, InfoBar, type OneControl, useClickable, withRole } from './parts.tsx';

function Tab({ control }: OneControl): JSX.Element {
  return (
    <button
      type="button"
      role="tab"
      class="w11-tab"
      aria-selected={control.value === true}
      disabled={!control.enabled}
      {...useClickable(control)}
    >
      <Icon of={control.name} />
      {control.name}
    </button>
  );
}

function Switch({ control }: OneControl): JSX.Element {
  return (
    <div class="w11-card">
      <Icon of={control.name} />
      <span class="w11-grow">{control.name}</span>
      <span aria-hidden="true">{control.value === true ? 'On' : 'Off'}</span>
      <button
        type="button"
        role="switch"
        class="w11-switch"
        aria-label={control.name}
        aria-checked={control.value === true}
        disabled={!control.enabled}
        {...useClickable(control)}
      />
    </div>
  );
}

export function SettingsLayout({ controls }: Controls): JSX.Element {
  return (
    <div class="w11-settings">
      <div role="tablist" aria-orientation="vertical" aria-label="Pages">
        {withRole(controls, 'tab').map((control) => (
          <Tab key={control.name} control={control} />
        ))}
      </div>
      <div class="w11-page" role="tabpanel">
        <Heading controls={controls} />
        <div class="w11-cards w11-grow">
          {withRole(controls, 'switch').map((control) => (
            <Switch key={control.name} control={control} />
          ))}
        </div>
        <InfoBar controls={controls} />
        <Buttons controls={controls} layout="actions" />
      </div>
    </div>
  );
}
