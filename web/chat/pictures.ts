import { newId } from "./history/chat.ts";
import type { Picture } from "./history/shapes.ts";

export const PICTURE_TYPES = ["image/png", "image/jpeg", "image/webp", "image/gif"];
export const MAX_PICTURES = 8;
const MAX_FILE_MB = 30;
/** Each later message sends it again, and a request may have 16 MB. */
const SHRINK_ABOVE_BYTES = 1024 * 1024;
const MAX_SIDE = 2048;
const JPEG_QUALITY = 0.85;

export async function pictureOf(file: File): Promise<Picture> {
  const { name, type, size } = file;
  if (!PICTURE_TYPES.includes(type)) throw new Error(`${name} is not a PNG, JPEG, WebP or GIF image.`);
  if (size > MAX_FILE_MB * 1024 * 1024) throw new Error(`${name} is above the limit of ${MAX_FILE_MB} MB.`);
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${name} could not be read as an image.`);
  });
  const scale = Math.min(1, MAX_SIDE / Math.max(bitmap.width, bitmap.height));
  const sent = scale < 1 || size > SHRINK_ABOVE_BYTES ? await shrunk(bitmap, scale) : file;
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
