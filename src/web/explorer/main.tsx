import { render } from 'preact';
import type { Opening } from '../views.ts';
import { App } from './app.tsx';
import { liveSource } from './live-source.ts';
import { reportSource } from './report-source.ts';
import { revealHiddenCharacters } from './reveal-hidden-characters.ts';
import './base.css';
import './parts.css';
import './pages.css';
import './print.css';

const opening: Opening = JSON.parse(document.getElementById('view')?.textContent ?? '');
revealHiddenCharacters();
render(
  'report' in opening ? (
    <App source={reportSource(opening.report)} first={opening.report.verification} />
  ) : (
    <App source={liveSource(opening.location)} first={opening.verification} />
  ),
  document.body,
);
