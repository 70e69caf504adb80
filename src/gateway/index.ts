export type { Authorizations } from './approvals.ts';
export { type Gateway, type GatewayOptions, startGateway } from './start-gateway.ts';
