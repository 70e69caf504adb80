import { matcherOf, PAGE_SIZE, type RunQuery } from '../run-query.ts';
import type { Report } from '../views.ts';
import type { Source } from './source.ts';

function unpack(packed: string): Response {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip')));
}

export function reportSource(report: Report): Source {
  const { runs } = report;
  const matching = (query: RunQuery): Report['runs'] => {
    const matches = matcherOf(query);
    return runs.filter(({ row }) => matches(row));
  };
  return {
    report,
    watch() {},
    overview: async () => report.overview,
    async runs(query) {
      const found = matching(query);
      const rows = found.slice(0, PAGE_SIZE).map(({ row }) => ({ ...row, proven: row.ended_at !== null }));
      return { rows, more: found.length > PAGE_SIZE };
    },
    async run(reference) {
      const prefix = reference.toUpperCase();
      const [found, another] =
        reference === 'latest' ? [runs[0]] : runs.filter(({ row }) => row.run.startsWith(prefix));
      if (!found) throw new Error(`This report holds no run ${reference}.`);
      if (another) throw new Error(`${reference} starts several run ids. Give more of it.`);
      return unpack(found.packedView).json();
    },
    csv: async (query) => new Blob([report.csvHeader, ...matching(query).map(({ csv }) => csv)]),
    async bundle() {
      if ('error' in report.bundle) throw new Error(`This report holds no bundle. ${report.bundle.error}`);
      return unpack(report.bundle.value.packed).blob();
    },
  };
}
