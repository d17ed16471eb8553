export type CacheApi = object;
