export type BatchApi = object;
