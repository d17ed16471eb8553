export type TillApi = object;
