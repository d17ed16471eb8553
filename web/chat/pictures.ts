import { hex } from "@scure/base";
import { newId } from "./history/chat.ts";
import type { Picture } from "./history/shapes.ts";

/** How each type's files begin. A browser goes by the name, and a provider refuses a WebP that is called a JPEG. */
const SIGNATURES = {
  "image/png": /^89504e47/,
  "image/jpeg": /^ffd8ff/,
  "image/webp": /^52494646.{8}57454250/,
  "image/gif": /^47494638/,
};
export const PICTURE_TYPES = Object.keys(SIGNATURES);
export const MAX_PICTURES = 8;
const MAX_FILE_MB = 30;
/** Each later message sends it again, and a request may have 16 MB. */
const SHRINK_ABOVE_BYTES = 1024 * 1024;
const MAX_SIDE = 2048;
const JPEG_QUALITY = 0.85;

export async function pictureOf(file: File): Promise<Picture> {
  const { name, size } = file;
  const start = hex.encode(new Uint8Array(await file.slice(0, 12).arrayBuffer()));
  const [type] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(start)) ?? [];
  if (!type) throw new Error(`${name} is not a PNG, JPEG, WebP or GIF image.`);
  if (size > MAX_FILE_MB * 1024 * 1024) throw new Error(`${name} is above the limit of ${MAX_FILE_MB} MB.`);
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${name} could not be read as an image.`);
  });
  const scale = Math.min(1, MAX_SIDE / Math.max(bitmap.width, bitmap.height));
  const sent =
    scale < 1 || size > SHRINK_ABOVE_BYTES ? await shrunk(bitmap, scale) : new Blob([file], { type });
  bitmap.close();
  return { id: newId(), name, url: await dataUrlOf(sent) };
}

function shrunk(bitmap: ImageBitmap, scale: number): Promise<Blob> {
  const [width, height] = [Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale)];
  const canvas = new OffscreenCanvas(width, height);
  const pen = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  // JPEG has no transparency, and would make it black.
  pen.fillStyle = "white";
  pen.fillRect(0, 0, width, height);
  pen.drawImage(bitmap, 0, 0, width, height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: JPEG_QUALITY });
}

function dataUrlOf(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}
