export { type LocalModel, listModels } from './list-models.ts';
