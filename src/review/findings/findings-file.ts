import { readFile } from 'node:fs/promises';
import { VouchlogError } from '../../errors.ts';
import { writeOutput } from '../../files.ts';
import type { Answer } from './answer.ts';
import { answersIn, type FindingsReport, reportSchema } from './report.ts';
import { toSarif } from './sarif.ts';

const isSarif = (path: string): boolean => /\.sarif(?:\.json)?$/i.test(path);

/** Also catches `--findings src/a.ts src/b.ts`, where a forgotten value would cost a source file. */
export function requireFindingsName(path: string): void {
  if (/\.(?:json|sarif)$/i.test(path)) return;
  throw new VouchlogError(
    'invalid-input',
    `The findings file ${path} must end in .json or .sarif, to give its format.`,
  );
}

export function writeFindings(path: string, report: FindingsReport): Promise<void> {
  return writeOutput(path, `${JSON.stringify(isSarif(path) ? toSarif(report) : report, null, 2)}\n`);
}

/** What an earlier process of this run wrote there. Under `retain: hashes` it is the only copy. */
export async function earlierAnswers(path: string, run: string): Promise<Answer[]> {
  const written = await readFile(path, 'utf8')
    .then(JSON.parse)
    .catch(() => undefined);
  const report = reportSchema.safeParse(isSarif(path) ? written?.runs?.[0]?.properties?.vouchlog : written).data;
  return report?.run === run ? answersIn(report) : [];
}
