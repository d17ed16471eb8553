import type { Route } from "../route.ts";
import { cancelBatch, getBatch } from "./batch.ts";
import { createFromFile } from "./create-from-file.ts";
import { createInline } from "./create-inline.ts";
import { deleteFile, downloadFile, getFile } from "./file.ts";
import { listBatches } from "./list-batches.ts";
import { listFiles } from "./list-files.ts";
import { listResults } from "./list-results.ts";
import { uploadFile } from "./upload-file.ts";

export const batchRoutes: Route[] = [
  uploadFile,
  listFiles,
  getFile,
  downloadFile,
  deleteFile,
  createFromFile,
  createInline,
  ...listBatches,
  ...getBatch,
  ...cancelBatch,
  listResults,
];
