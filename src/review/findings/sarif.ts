import manifest from '../../../package.json' with { type: 'json' };
import { type FindingsReport, isVerdict } from './report.ts';

const LEVELS = { blocking: 'error', warning: 'warning', info: 'note' } as const;

/** SARIF 2.1.0. The report rides along in the run's properties, for what SARIF has no place for. */
export function toSarif(report: FindingsReport): object {
  const rules = Object.entries(LEVELS).map(([id, level]) => ({
    id,
    shortDescription: { text: `Review finding (${id})` },
    defaultConfiguration: { level },
  }));
  const results = report.findings.map(({ claim, evidence, severity, lines }) => ({
    ruleId: severity,
    level: LEVELS[severity],
    message: { text: plainMessage(claim.trim() || 'No claim was given.') },
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: evidence.split('/').map(encodeURIComponent).join('/'), uriBaseId: '%SRCROOT%' },
          region: lines ? { startLine: lines.from, endLine: lines.to } : { startLine: 1 },
        },
      },
    ],
  }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: manifest.name, version: manifest.version, rules } },
        invocations: [{ executionSuccessful: isVerdict(report.outcome) }],
        results,
        properties: { vouchlog: report },
      },
    ],
  };
}

/** In a SARIF message, brackets make a link and braces a placeholder. */
function plainMessage(text: string): string {
  return text.replace(/[[\]\\]/g, '\\$&').replace(/[{}]/g, '$&$&');
}
