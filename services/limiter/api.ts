export type LimiterApi = object;
