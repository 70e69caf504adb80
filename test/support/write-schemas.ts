import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { schemaFiles, schemaFolder } from './schemas.ts';

rmSync(schemaFolder, { recursive: true, force: true });
mkdirSync(join(schemaFolder, 'events'), { recursive: true });
for (const [path, text] of schemaFiles) writeFileSync(join(schemaFolder, path), text);
