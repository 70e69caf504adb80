export { type RenderedReport, type ReportOptions, renderReport } from './render-report.ts';
export { type Explorer, type ExplorerOptions, serveExplorer } from './serve-explorer.ts';
